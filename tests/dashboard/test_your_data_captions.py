"""Each "try this" caption of the Your data page is true."""

import html
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import catlib
from catlib.fitting.recovery import recovery_summary
from catlib.fitting.simulation import example_learners
from catlib_dashboard.pages.your_data import (
    CompareModels,
    FitOne,
    Group,
    PeoplesStrategies,
    Recovery,
    YourTable,
)
from catlib_dashboard.sources.trials import example


def tried(kind, label):
    view = kind()
    view.set_state(view.suggested_state([each.label for each in kind.suggestions].index(label)))
    assert view.live.error == ""
    return view.finished()[1]


@pytest.mark.usefixtures("shared")
def test_the_published_tables_look_as_described():
    people = tried(YourTable, "Real people, trial by trial").trials.groupby("participant").count()
    assert len(people) == 224
    assert (people[["label", "response", "size"]] == [32, 64, 96]).all(axis=None)
    pooled = tried(YourTable, "Real people, pooled").trials
    assert pooled["label"][:7].notna().all() and pooled["count"][8:40].max() > 100


def test_a_fit_to_one_person_lists_only_parameters():
    trials, view = example().trials, FitOne()
    one = trials[trials["participant"] == trials["participant"].iloc[0]]
    fit = catlib.fit(catlib.Exemplar(), one, free=["specificity"], by="participant", rng=0)
    view._show_table(fit.table(), fit.plan.by)
    assert "specificity" in view._numbers.value and "participant" not in view._numbers.value


def test_attention_follows_instruction():
    table = tried(FitOne, "Attention follows instruction").intervals
    size, angle = table.query("parameter == 'attention[size]'").itertuples()
    assert (size.condition, angle.condition) == ("told size", "told angle")
    assert size.low > 0.5 > angle.high


def test_one_free_setting_too_many():
    flags = tried(FitOne, "One free setting too many").pictured.fit.flags
    assert any("specificity and response_scaling cannot be told apart" in flag for flag in flags)


@pytest.mark.usefixtures("shared")
def test_a_published_fit():
    fit = tried(FitOne, "A published fit").pictured.fit
    assert fit["size"].parameters["attention[angle]"] == pytest.approx(0.1, abs=0.01)
    assert fit["angle"].parameters["attention[angle]"] > 0.97


def test_who_uses_prototypes():
    comparison = tried(CompareModels, "Who uses prototypes?")
    truth = [type(model).__name__ for model in example_learners().values()]
    assert truth.count("Prototype") == 4
    assert comparison.participants["best"].tolist() == truth
    assert comparison.table["bic"].idxmin() == "Exemplar"


@pytest.mark.usefixtures("shared")
def test_no_prototype_captures_the_criss_cross():
    people = tried(CompareModels, "Real people").participants.set_index("condition")
    lead = people["Exemplar"] - people["Prototype"]
    assert (lead > 0).all()
    assert lead["criss-cross"] / lead.sum() == pytest.approx(0.5, abs=0.05)
    taught = catlib.datasets.nosofsky1989().table.query("condition == 'criss-cross'")
    prototypes = taught.groupby("label")[["angle", "size"]].mean()
    assert (np.ptp(prototypes, axis=0) < 0.1 * np.ptp(taught[["angle", "size"]], axis=0)).all()


def test_separate_lapse_rates_scatter_and_the_hierarchy_draws_them_together():
    assert {model.lapse for model in example_learners().values()} == {0.1}
    lapse = tried(Group, "Noisy one by one").separate["lapse"]
    assert lapse.min() == 0 and lapse.max() > 0.2
    people = tried(Group, "Borrow strength")
    together = people.together.query("level == 'person' and parameter == 'lapse'")
    assert together["estimate"].std() < people.separate["lapse"].std() / 2
    size, angle = people.together.query(
        "level == 'group' and parameter == 'attention[size]'"
    ).itertuples()
    assert size.low > angle.high


def test_the_design_tells_exemplars_from_prototypes():
    np.testing.assert_array_equal(tried(Recovery, "Exemplars or prototypes?"), np.eye(2))


def test_a_hopeless_pair():
    table = tried(Recovery, "A hopeless pair")
    agreement = recovery_summary(table)["rank_correlation"]
    assert agreement["attention[size]"] > 0.9
    assert agreement[["specificity", "response_scaling"]].max() < 0.8


def test_instructions_tilt_the_bound():
    result = tried(PeoplesStrategies, "Instructions tilt the bound")
    straight = result.table.query("strategy == 'linear'")
    assert len(straight) > 6
    for row, condition in straight["condition"].items():
        size, angle, _ = result.models[row].bound[0]
        assert (abs(size) > abs(angle)) == (condition == "told size")
    # The lesson says so too.
    assert not result.table["strategy"].str.contains("guessing").any()


@pytest.mark.usefixtures("shared")
def test_real_peoples_strategies_are_as_described():
    counts = tried(PeoplesStrategies, "Real people find the rule").counts
    assert counts.sum(axis=1).tolist() == [37] * 3 + [29] * 3
    assert counts.loc[("rule-based", 3), "conjunctive"] == 22
    assert counts.loc[("integration", 1), ["only x", "only y"]].sum() == 15
    assert counts.loc[("integration", 3), "linear"] == 23
    person = tried(PeoplesStrategies, "From one feature to both").table.iloc[
        PeoplesStrategies.suggestions[2].settings["shown"]
    ]
    assert (person["condition"], person["block"], person["strategy"]) == (
        "integration",
        1,
        "only x",
    )
    # The manual's table is these counts.
    manual = (Path(__file__).parents[2] / "docs" / "strategies.md").read_text(encoding="utf-8")
    for (condition, block), row in counts.iterrows():
        assert f"| {' | '.join(map(str, [condition, block, *row]))} |" in manual


def test_flags_name_settings_as_their_controls_do():
    view = CompareModels()
    flag = "participant 'lapse': attention_rate is on its lower bound, 0. attention[decay] too."
    view._show_table(
        pd.DataFrame({"bic": [1.0], "flags": [flag]}, pd.Index(["Alcove"], name="model"))
    )
    expected = "participant 'lapse': Attention rate is on its lower bound, 0. Attention[decay] too."
    assert expected in html.unescape(view._numbers.value)
