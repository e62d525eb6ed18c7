"""What each person went through: where they began afresh, what taught them, in what order."""

import itertools
import re
from typing import Any

import numpy as np
import pandas as pd

from ..errors import some
from ..names import combined, listed, spelling_key
from ..numbers import is_numeric
from ..rows import coalesced, matching_rows
from ..tables import FILE_COLUMN, MISSING_WORDS
from .clues import WRONG, as_floats, determines, levels, named_like, names_a_test, predictability
from .draft import Draft


def filtered_training(draft: Draft) -> None:
    """Whether the filter takes away labels that came before trials which it leaves."""
    layout, table = draft.layout, draft.table
    if not layout.where or layout.pooled or not (listed(layout.label) or layout.correct):
        return
    own = [
        name for name in [*listed(layout.label), *layout.correct] if table.find(name) is not None
    ]
    shown, labels = (
        [coalesced(table, name).without(MISSING_WORDS) for name in names]
        for names in (listed(layout.stimulus) or layout.features[:30], [own] if own else [])
    )
    kept, taught = matching_rows(table, layout.where), matching_rows(table, layout.feedback)
    taught &= np.all([column.filled for column in shown + labels], axis=0)
    people = listed(layout.participant) + listed(layout.condition)
    learner = combined(0 * kept, *(coalesced(table, name).codes for name in people))
    # Programs write several rows for one trial, and it is enough that one of them stays.
    trial = np.cumsum(
        np.diff(combined(learner, *(c.codes for c in shown + labels)), prepend=-1) != 0
    )
    place = np.arange(len(table))
    last = pd.Series(np.where(kept, place, -1)).groupby(learner).transform("max").to_numpy()
    before = last >= 0 if listed(layout.order) else place < last
    if not (lost := taught & before & ~np.isin(trial, trial[kept])).any():
        return
    reason = f"The filter takes away training: {table.describe(lost)}."
    untaught = {"feedback": {**layout.feedback, **layout.where}}
    if (taught & kept).any() and not all(map(names_a_test, layout.where.values())):
        draft.propose(f"{reason} Those rows will not teach.", {"where": {}}, **untaught)
    else:
        keep = [*listed(layout.keep), *layout.where]
        reason += " Read every row, and tell the fit which of them to score."
        draft.propose(reason, untaught, where={}, keep=keep)


def _runs(draft: Draft) -> list[Any]:
    """The columns that divide a person's trials into long stretches."""
    sample = draft.sample
    return [n for n in draft.candidates() if sample[n].filled.all() and sample.in_runs(n)]


def conditions(draft: Draft) -> None:
    if "condition" in draft.options:
        return
    sample, runs, table = draft.sample, _runs(draft), draft.rows.table
    apart = [
        name
        for name in named_like("condition", draft.candidates())
        if name in runs or (sample.constant(name) and len(sample[name].values) > 1)
    ]
    # A stimulus whose label changes from one stretch to the next belongs to a new task.
    known = combined(sample.learner, draft.shown, *(sample[name].codes for name in apart))
    if predictability(known, sample.label) < 0.9:
        split = {name: combined(known, sample[name].codes) for name in runs}
        apart += [n for n, codes in split.items() if predictability(codes, sample.label) == 1][:1]
    files = pd.Series(table.origins).groupby(draft.learner).nunique() if table.files[1:] else None
    if apart := [name for name in apart if coalesced(table, name).filled.all()]:
        reason = f"People seem to start afresh, or to differ in their task, by {some(apart)}."
        draft.propose(reason, {"condition": None}, condition=apart if len(apart) > 1 else apart[0])
    elif files is not None and files.max() > 1:
        own = [table.files[at] for at in pd.unique(table.origins[draft.learner == files.idxmax()])]
        reason = f"One participant is in several files, in this order: {some(own)}."
        sessions = re.search("day|sess|block|part|train|test", " ".join(own), re.IGNORECASE)
        if not sessions and levels(table.origins, draft.learner) > len(table.files):
            reason += " Each file seems to be a study of its own."
            draft.propose(reason, {"condition": None}, condition=FILE_COLUMN)
        else:
            reason += " They seem to be one run of trials."
            draft.propose(reason, {"condition": FILE_COLUMN}, condition=None)


def feedback(draft: Draft) -> None:
    sample, label = draft.sample, draft.answers[0]
    if "feedback" in draft.options or not label.values or draft.layout.pooled:
        return
    for name in [name for name in draft.candidates() if len(sample[name].values) <= 12]:
        names = coalesced(draft.rows.table, name)
        flag = named_like("feedback", [name]) and not sample.copy_of(name)
        silent = [v for v in names.values if names_a_test(v) or (flag and spelling_key(v) in WRONG)]
        if not 0 < len(silent) < len(names.values):
            continue
        if ((tests := names.rows_where(silent.__contains__)) & label.filled).any():
            reason = f"The rows with {some(silent)} in {name!r} have labels, which would teach."
            some_rows = {
                "feedback": {name: [value for value in names.values if value not in silent]}
            }
            # Where a test stimulus has its label only now and then, the label is the feedback.
            tests = tests[sample.rows]
            if determines(draft.shown[tests], np.sign(sample.label[tests] + 1)):
                return draft.propose(reason, {"feedback": {}}, **some_rows)
            return draft.propose(reason, some_rows, feedback={})
    # Only labels in more than one stretch raise a doubt, since one of those may be a test.
    taught = sample.label >= 0
    if runs := [name for name in _runs(draft) if levels(sample[name].codes[taught]) > 1]:
        reason = (
            f"The trials fall into stretches by {some(runs)}. Labels seem to teach in them all."
        )
        draft.propose(reason, {"feedback": {runs[0]: sample[runs[0]].values[:1]}}, feedback={})


def order(draft: Draft) -> None:
    if "order" in draft.options or draft.layout.pooled:
        return
    table, learner = draft.rows.table, draft.learner
    keys = _counters(draft)
    for key in keys:
        numbers = [as_floats(coalesced(table, name)) for name in key[::-1]]
        if (np.lexsort([*numbers, learner]) == np.argsort(learner, kind="stable")).all():
            return
    if keys:
        reason = f"The order of trials seems to be given by {some(keys[0])}, which does not rise."
        chosen = list(keys[0]) if len(keys[0]) > 1 else keys[0][0]
        return draft.propose(reason, {"order": None}, order=chosen)
    sample = draft.sample
    stretches = combined(sample.learner, *(sample[name].codes for name in _runs(draft)))
    for name in named_like("order", draft.candidates()):
        if (np.diff(as_floats(sample[name])) < 0)[np.diff(stretches) == 0].any():
            reason = (
                f"{name!r} does not rise, and no column says why. The rows stay in their order."
            )
            return draft.propose(reason, order=None)
    if what := _sorted_by(draft):
        reason = f"The rows seem sorted by {what}, and no column gives the order of trials."
        return draft.propose(reason, order=None)
    if (np.diff(learner) != 0).sum() > max(len(table) / 3, 2 * learner.max() + 3):
        draft.propose("People's rows are mixed, and no column gives their order.", order=None)


def _sorted_by(draft: Draft) -> str | None:
    """What puts the trials with feedback in an order that no experiment would choose."""
    sample, table = draft.sample, draft.table
    tried = (sample.label >= 0) & (sample.response >= 0)
    learner = sample.learner[tried]
    follows = np.diff(learner) == 0
    for what, codes in {"label": sample.label, "stimulus": draft.shown}.items():
        runs = 1 + ((np.diff(codes[tried]) != 0) | ~follows).sum()
        if levels(learner) < runs == levels(learner, codes[tried]) < len(learner) - runs - 8:
            return what
    for name in draft.layout.features[:30] if draft.stimuli is None else []:
        steps = np.diff(as_floats(sample[table.column(name)])[tried])[follows]
        one_way = max((steps > 0).sum(), (steps < 0).sum()) == np.count_nonzero(steps) > 10
        if one_way and np.ptp(steps):  # Equal steps are a sweep through the levels.
            return repr(name)
    return None


def _counters(draft: Draft) -> list[tuple[Any, ...]]:
    """The columns, or pairs such as block and trial, that could give each learner's order."""
    sample, table, used = draft.sample, draft.rows.table, draft.layout.columns()
    spare = [name for name in table.columns if name not in used and name not in table.lacking]
    numeric = [n for n in spare[:300] if is_numeric(table, n) and sample[n].filled.all()]
    if levels(draft.shown) < len(sample):
        # A stimulus's number differs in every row of a single block, and counts nothing.
        numeric = [name for name in numeric if not determines(draft.shown, sample[name].codes)]
    usual = named_like("order", numeric)
    alone = [name for name in numeric if levels(sample.learner, sample[name].codes) == len(sample)]
    rest = sorted((n for n in numeric if n not in alone), key=lambda n: len(sample[n].values))
    keys: list[tuple[Any, ...]] = [(n,) for n in alone if n in usual or sample.numbers_rows(n)]
    keys += [pair for pair in itertools.permutations(rest[:8], 2) if sample.numbers_rows(*pair)]
    # Row numbers rise however the rows were sorted before saving.
    return [key for key in keys if key[-1] in usual] or [
        key for key in keys if (np.diff(as_floats(sample[key[-1]])) != 1).any() or len(keys) == 1
    ]
