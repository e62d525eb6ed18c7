"""The glossary covers what is on screen, and the equations follow the sliders."""

import html
import re
from xml.etree import ElementTree

import ipywidgets as widgets
import pytest
from wordfreq import zipf_frequency

import catlib
from catlib_dashboard.explaining import equations
from catlib_dashboard.explaining.panel import explanation
from catlib_dashboard.pages import PAGES, views_of
from catlib_dashboard.widgets.bridge import Plot
from catlib_dashboard.widgets.glossary import TERMS
from catlib_dashboard.widgets.upload import Upload

# A word counts as jargon if it is an acronym, or occurs under once in a million words.
RARE = 3.0
# Rare, but plain, or explained where they stand.
PLAIN = """
alphas backfires beget betas blick blobs borrows bottleneck clump criss daxes eqs glows iii inherits
interlocked jumbled likelier likeliest merges misjudged misjudges outweighs paler rectangles relabel
rerun ringed semicircles sortings speckled steeply surest tidier wug wugs
preprint republish slants
"""
# Of people, programs, licences and kinds of file.
NAMES = """
canini catlearn catlib cognitivemodels cortese gpl jarecki json jspsych matlab mit myclass nosofsky
psychopy uci xlsx cobweb psychonomic teachable
"""
MODELS = [
    *(kind() for kind in catlib.available_models().values() if kind.__module__[:7] == "catlib."),
    *(catlib.Prototype(form=form) for form in ("laplace", "normal")),
    *(catlib.Exemplar(pooling=pooling) for pooling in ("mean", "bias")),
    catlib.Alcove(response_rule="background_noise"),
    catlib.BayesianRules(form="stripes", keeps_rule=True),
    *(catlib.DecisionBound(form=form) for form in ("conjunctive", "quadratic")),
]


def words_of(widget):
    if isinstance(widget, Plot):
        labels = [axis.axis_label or "" for axis in widget.figure.axis]
        yield from (widget.title, widget.note, *(key.label for key in widget.legend), *labels)
    if isinstance(widget, widgets.HTML):
        yield widget.value
    if isinstance(widget, widgets.Dropdown):
        yield from (label for label, _ in widget.options)
    yield widget.label if isinstance(widget, Upload) else getattr(widget, "description", "")
    for child in getattr(widget, "children", ()):
        yield from words_of(child)


def jargon_in(texts):
    text = html.unescape(re.sub(r"<(svg|math).*?</\1>|<[^>]*>", " ", " ".join(texts)))
    spellings = sorted((each for names, _ in TERMS for each in names), key=len, reverse=True)
    forms = "|".join(f"{each}|{each[0].upper()}{each[1:]}" for each in spellings)
    # Authors' names are known by their year, or by the "et al." or "&" beside them.
    text = re.sub(r"[A-Z]\w+(, [A-Z]\w+)*(,? & [A-Z]\w+| et al|('s)?,? \(?\d{4})", " ", text)
    words = set(re.findall(r"[A-Za-z]{3,}", re.sub(rf"\b({forms})s?\b", " ", text)))
    rare = {word for word in words if word.isupper() or zipf_frequency(word, "en") < RARE}
    return sorted({word.lower() for word in rare} - set((PLAIN + NAMES).split()))


def test_jargon_is_noticed():
    assert jargon_in(["The <b>Wishart</b> prior of a GCM (Nosofsky, 1986)"]) == ["gcm", "wishart"]


def test_no_jargon_on_screen_lacks_an_entry(shared):
    texts = [explanation(model) + equations.sentence(model) for model in MODELS]
    texts += [setting.label for model in MODELS for setting in model.declared().values()]
    for kind in (kind for page in PAGES for kind in views_of(page)):
        view = kind()
        result = view.compute(view.state)
        if hasattr(result, "__next__"):
            result = next(step for step in result if not hasattr(step, "activity"))
        view._show_controls()
        view.draw(view.state, result)
        texts += [kind.title, kind.question, kind.hint, kind.first_step, *words_of(view.widget)]
        texts += [text for each in kind.suggestions for text in (each.label, each.notice)]
    assert not (jargon := jargon_in(texts)), " ".join(jargon)


@pytest.mark.parametrize("page", PAGES)
def test_a_first_step_quotes_only_what_is_there(page):
    for kind in views_of(page):
        view = kind()
        labels = [*words_of(view.widget), *(each.label for each in kind.suggestions)]
        labels += [each.title for each in views_of(page)]
        for name in re.findall("“(.*?)”", kind.first_step):
            assert any(name in label for label in labels), name
        view.hide(["controls"])
        assert not view.step_offered


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.as_code())
def test_equations_are_typeset_in_letters_that_no_other_setting_has(model):
    written = explanation(model)
    assert "@" not in written and "\\" not in written
    for formula in re.findall("<math.*?</math>", written):
        ElementTree.fromstring(formula)
    assert type(model).__name__ in equations.SENTENCES
    symbols = {each.symbol for each in model.declared().values() if each.applies_to(model)}
    for _, tex in equations.steps(model):
        letters = re.sub(r"@[a-z_]+|\\text\{[^}]*\}|\\[A-Za-z]+", "", tex)
        assert not symbols & set(letters)


def test_the_present_numbers_are_filled_in():
    model = catlib.Exemplar(specificity=2.345, metric=2, decay=1.5, response_scaling=7, lapse=0.25)
    values = re.findall('"cl-value">([^<]*)', explanation(model))
    assert values == ["2", "2", "2.35", "1.5", "0.25", "7", "7", "0.25"]


def test_a_users_own_model_is_explained_by_its_docstring():
    class Own:
        """Draws a box.

        More."""

    assert equations.sentence(Own()) == "Draws a box."
    assert equations.steps(Own()) == [equations.CHOICE]
