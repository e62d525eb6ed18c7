"""What the Few-shot page tells visitors to notice is true."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import catlib
from catlib.hong_wang.few_shot.instruction import instruct
from catlib.hong_wang.few_shot.people import invention_maps, later_betas
from catlib.hong_wang.few_shot.rivals import RIVALS
from catlib.hong_wang.few_shot.simulation import simulate_people
from catlib.stimuli.few_shot_designs import FEW_SHOT_DESIGNS
from catlib_dashboard.classroom import sources
from catlib_dashboard.pages.few_shot import (
    NewCategory,
    RealPeople,
    Subcategories,
    TableOne,
    table_one,
)
from catlib_dashboard.pages.few_shot.people import Findings
from catlib_dashboard.pages.few_shot.shared import PROBES, members
from tests.dashboard.apps import named, upload
from tests.dashboard.captions import tried


def spreads(result, rival):
    """Of the instructed category's gradient, along size and along colour."""
    weights = np.exp(result.gradients[rival][: len(PROBES), result.lessons.target_column])
    return np.sqrt(np.diag(np.cov(PROBES.T, aweights=weights)))


def test_attention_to_size_cannot_find_the_dark_ones():
    view = tried(Subcategories, 0)
    assert list(view.drawn[1].readings) == ["the dark ones"]
    table = view.table(*view.drawn)
    assert np.ptp(table["Exemplar + attention"]) < 0.02
    assert np.ptp(table[RIVALS["composed"].title]) > 0.8


def test_the_largest_members_are_not_the_large_ones():
    state, result = tried(Subcategories, 1).drawn
    assert list(result.readings) == ["the large ones"]
    yes = instruct(state.subcategory, members("A")).probability("composed")
    assert yes[-1] < 0.1 < 0.8 < yes[-3]


def test_the_gradient_follows_the_likeliest_parent():
    opening, moved, described = (tried(NewCategory, index).drawn[1] for index in (None, 0, 1))
    assert moved.readings["like B, but smaller"] > 0.5
    assert list(described.readings) == ["like A, but darker"]
    for result, widest in ((opening, 0), (moved, 1), (described, 0)):
        widths = spreads(result, "composed")
        assert widths[widest] > 1.3 * widths[1 - widest]
    assert np.ptp(spreads(moved, "exemplar")) < 0.03


@pytest.mark.parametrize(
    ("parent", "score", "off"), [("A", 2, False), ("B", 2, True), ("A", -3, True)]
)
def test_a_description_off_the_plot_says_so_and_has_no_false_peak(parent, score, off):
    view = NewCategory()
    view.set(given="words", parent=parent, score=score)
    assert ("off the plot" in view._off_plot.value) == off
    darkest = view._planes[0].plot.figure.select_one({"name": "composed"}).data["image"][0].max()
    assert darkest < 0.5 if off else darkest > 0.9


def test_one_example_is_outvoted_by_eight():
    state, _ = tried(NewCategory, 2).drawn
    result = instruct(state.instruction, [state.instruction], specificity=state.specificity)
    assert result.probability("composed") > 0.99
    assert max(result.probability("exemplar"), result.probability("attention")) < 0.5


def by_training(view):
    return view.table(*view.drawn).query("taught_by == 'training'").set_index("model")


def test_the_choices_have_a_colour_scale():
    plane = tried(NewCategory, 2)._planes[0].plot
    mapper = plane.figure.renderers[0].glyph.color_mapper
    assert plane.legend[-1][:2] == (f"P(C) = {mapper.high}", mapper.palette[-1])


def test_a_constant_answer_is_nearly_as_accurate_as_any_model():
    table = by_training(tried(TableOne, 0))
    assert table.loc["Majority", "accuracy"] > max(0.8, table["accuracy"].max() - 0.05)


def test_fitted_attention_backfires():
    likelihood = by_training(tried(TableOne, 1))["log_likelihood"]
    assert likelihood["Exemplar + attention"] < likelihood["Exemplar"] - 0.07


@pytest.mark.parametrize(
    ("behind", "error", "said"),
    [
        (0.05, 0.02, ": Exemplar wins"),
        (0.03, 0.02, ": Exemplar leads, but not clearly"),
        (0, 0, ": Exemplar leads, but not clearly"),
        (0.05, np.nan, ": Exemplar leads, but not clearly"),
    ],
)
def test_a_lead_within_its_error_is_no_win(behind, error, said):
    rows = [("Exemplar", 0, 0), ("Prototype", behind, error), ("Majority", 0.3, 0.02)]
    table = pd.DataFrame(rows, columns=["model", "behind", "error"])
    assert table_one._outcome(list(table.itertuples())) == said


def test_a_class_is_analysed_one_experiment_at_a_time(monkeypatch):
    design = FEW_SHOT_DESIGNS["new-category"]
    trials = simulate_people(design, "exemplar", 3, rng=0).assign(condition="new-category")
    studies = {"": SimpleNamespace(name="other", trials=pd.DataFrame({"participant": [1]}))}
    monkeypatch.setattr(sources, "class_studies", lambda: studies)
    state = SimpleNamespace(**vars(table_one.State()) | {"source": "class"})
    with pytest.raises(ValueError, match="Nobody in this class"):
        next(TableOne().compute(state))
    studies["few-shot"] = SimpleNamespace(name="few-shot", title="", trials=trials)
    with pytest.raises(ValueError, match="that experiment"):
        next(TableOne().compute(state))
    state.experiment = "new-category"
    assert next(TableOne().compute(state)).results[0].answers.participants == (1, 2, 3)
    # The form that more people took is analysed, wherever it comes among the studies.
    more = simulate_people(design, "exemplar", 4, rng=0).assign(condition="new-category")
    studies["short"] = SimpleNamespace(name="short", title="", trials=more)
    assert next(TableOne().compute(state)).results[0].answers.participants == (1, 2, 3, 4)


def test_a_file_gives_way_to_a_suggestion_and_can_be_chosen_again():
    trials = simulate_people(FEW_SHOT_DESIGNS["new-category"], "exemplar", 2, rng=0)
    view = TableOne()
    view.set(source="upload")
    with pytest.raises(ValueError, match="Load a trials table"):
        view.table(*view.drawn)
    named(view, "Load a trials table")._on_files({"lab.csv": trials.to_csv(index=False).encode()})
    assert view.drawn[1].results[0].answers.participants == (1, 2)
    assert next(view.compute(view.suggested_state(1))).data.simulated
    assert next(view.compute(view.state)).data.title == "lab.csv"


def test_what_is_said_of_peoples_inventions(shared):
    data = catlib.datasets.austerweil2024()
    conditions = data.participants["condition"].to_numpy()
    maps = {key: invention_maps(data, key, rng=0) for key in RIVALS}
    maps["people"] = later_betas(data) / 3
    same_row = np.arange(81) // 9 == data.betas[:, :1] // 9
    for key, share in {"people": 2 / 3, "composed": 2 / 5, "exemplar": 1 / 5}.items():
        found = (maps[key] * same_row)[conditions == "Row"].sum(axis=1).mean()
        assert found == pytest.approx(share, abs=0.03)
    crossed = {key: each[conditions == "XOR"].mean(axis=0) for key, each in maps.items()}
    assert set(crossed["people"].argsort()[-2:]) == {8, 72}
    assert all(crossed[key][[8, 72]].sum() < crossed["people"][[8, 72]].sum() / 4 for key in RIVALS)


def test_real_peoples_table_has_both_tasks_and_person_ends_with_the_group(shared, monkeypatch):
    data = catlib.datasets.austerweil2024()
    scores = pd.DataFrame({"model": ["Exemplar"], "accuracy": [0.7], "log_likelihood": [-0.5]})
    found = Findings(data, scores, {}, {"exemplar": np.full((305, 81), 0.02)})
    monkeypatch.setattr(RealPeople, "compute", lambda self, state: found)
    view = RealPeople()
    for condition, size in data.participants["condition"].value_counts().items():
        view.set(condition=condition, person=64)
        assert view.state.person == view._person.value == view._person.max == size
    table = view.table(*view.drawn)
    assert table["task"].tolist() == ["classifying", "inventing", "inventing"]
    assert table["log_likelihood"].tolist() == pytest.approx([-0.5, np.log(0.02), np.log(1 / 80)])


def test_a_file_with_one_experiment_needs_no_choice_of_it():
    trials = simulate_people(FEW_SHOT_DESIGNS["new-category"], "composed", 5, rng=0)
    content = trials.assign(condition="new-category").to_csv(index=False).encode()
    upload(view := TableOne(), "Load a trials table", mine=content)
    assert not view.error and set(view.table(*view.drawn)["people"]) == {5}


def test_a_hair_of_a_lead_is_no_win_even_without_an_error():
    rows = [
        SimpleNamespace(model=name, behind=gap, error=0) for name, gap in [("a", 0), ("b", 1e-4)]
    ]
    assert table_one._outcome(rows) == ": a leads, but not clearly"


def test_no_model_is_expected_to_win_when_everyone_guesses():
    view = TableOne()
    view.set(lapse=1, people=5)
    assert "no model is expected to win" in view._bars["training"][0].plot.note
