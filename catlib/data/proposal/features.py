"""Which of the columns that have no other part are coordinates."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import Doubt, ReadError, some
from ..names import listed
from ..numbers import is_numeric
from ..rows import coalesced
from ..tables import Table
from .clues import FirstRows, as_floats, levels, named_like, predictability, words
from .draft import Draft, unused_columns

# Bookkeeping columns are mostly found by their values, but a short table may show only a name.
_BOOKKEEPING = re.compile(
    r"(^|[^a-z])(rt|ms|time|latency|corr|(in)?correct|acc(uracy)?|error|confidence|score|age|id"
    r"|trial|block|session|index|number|no|token|class|feedback|this\w+|started|stopped)"
    r"(\d*$|[^a-z])"
)
_TEXT, _LABEL, _SEQUENCE = "not numbers", "repeating the label", "counting, or in long runs"
# A family of more columns than this, numbered alike, is an embedding.
_FEW = 12


def of_trials(draft: Draft) -> None:
    layout, table = draft.layout, draft.table
    if "features" in draft.options:
        return
    if draft.stimuli is not None and draft.rows.shown is not None:
        used = draft.stimuli.take(np.unique(draft.rows.shown))
        found = of_stimuli(used, [*listed(layout.stimulus_key), *listed(layout.label)], None)
    else:
        spare = unused_columns(table, [*layout.columns(), *listed(layout.keep), *layout.feedback])
        if lacking := [name for name in spare if name in table.lacking]:
            draft.propose(f"The files differ in their columns: some lack {some(lacking)}.")
        in_order = not layout.pooled and layout.count is None
        walls = [table.find(name) for name, part in layout.columns().items() if part != "order"]
        found = _features(draft.sample, [n for n in spare if n not in lacking], walls, in_order)
    draft.propose(found.reason, **found.proposed)
    if not draft.layout.features:
        raise ReadError(
            f"Found no features in {(draft.stimuli or table).name}. Name their columns, or give a "
            "table of the stimuli's coordinates.",
            stimuli="coordinates.csv",
        )


def of_stimuli(table: Table, taken: Iterable[Any], label: Any) -> Doubt:
    """For a table with a row a stimulus. A first column of words is their names."""
    unused = unused_columns(table, taken)
    names = named_like("stimulus", unused) + [n for n in unused[:1] if not is_numeric(table, n)]
    unused = [n for n in unused if n not in names or len(coalesced(table, n).values) < len(table)]
    rows = np.arange(len(table))
    sample = FirstRows(table, rows, 0 * rows, coalesced(table, label), coalesced(table, None))
    return _features(sample, unused, listed(label), in_order=False)


def _features(sample: FirstRows, unused: Sequence[Any], walls: list[Any], in_order: bool) -> Doubt:
    """The unused columns that look like coordinates. The reason is empty if they all do.

    Features do not stand on both sides of one of the `walls`, the columns that have a part.
    """
    stems = {name: re.sub(r"\d+", "", str(name)) for name in unused}
    families, bare = Counter(stems.values()), [name for name in unused if stems[name] == "column "]
    # Either end of a table without a header may hold numbers or labels.
    examined = [n for n in unused if families[stems[n]] <= _FEW or n in bare[:3] + bare[-3:]]
    faults = {name: _TEXT for name in unused if not is_numeric(sample.table, name)}
    for name in examined:
        if name not in faults and (fault := _fault(sample, name, in_order, len(unused) == 1)):
            faults[name] = fault
    plain = [name for name in unused if name not in faults]
    unsure = [name for name in faults if faults[name] in (_LABEL, _SEQUENCE)]
    needed = _needed_for_the_label(sample, plain, unsure) if len(plain) <= _FEW else []
    # In a sorted grid a coordinate looks like a counter, so one that the label needs is kept.
    faults = {n: fault for n, fault in faults.items() if n not in needed or fault == _LABEL}
    if plain := [name for name in unused if name not in faults]:
        odd = _odd_ones_out(sample, walls, plain, [n for n in examined if n in plain], in_order)
        needed += [name for name in odd if "apart" not in odd[name] and _tells_label(sample, name)]
        faults |= odd
    else:
        pictures = any(faults[name] == _TEXT and len(sample[name].values) > 2 for name in faults)
        needed = [] if pictures and in_order else unsure
    groups: dict[str, list[Any]] = {}
    for name, fault in faults.items():
        groups.setdefault(fault, []).append(name)
    listing = "; ".join(f"{some(names, 4)} ({fault})" for fault, names in groups.items())
    features = [name for name in unused if name in needed or name not in faults]
    return Doubt(listing and f"These may not be features: {listing}.", {"features": features})


def _fault(sample: FirstRows, name: Any, in_order: bool, alone: bool) -> str | None:
    """What speaks against one column of numbers, taken by itself."""
    if _BOOKKEEPING.search(words(name)):
        return "named like bookkeeping"
    # A lone gap in a feature is a slip, which reading it will point out.
    blank = ~sample[name].filled
    if blank.mean() >= 0.2 and (blank.sum() > 1 or (sample.label[blank] < 0).all()):
        return f"empty in {sample.table.place(blank.argmax())}"
    # A pattern in a few rows is chance, above all in the only column that could be a feature.
    if len(sample) < (20 if alone else 4) or (alone and named_like("feature", [name])):
        return None
    if (copied := sample.copy_of(name)) and not (copied == "label" and alone):
        return f"repeating the {copied}"
    if not in_order:
        first = name in sample.table.columns[:1] and not alone
        return _SEQUENCE if first and sample.numbers_rows(name) else None
    if sample.constant(name):
        return "constant within a person"
    return _SEQUENCE if sample.in_runs(name) or sample.runs_on(name) else None


def _needed_for_the_label(sample: FirstRows, plain: list[Any], unsure: list[Any]) -> list[Any]:
    """The unsure columns without which a repeated stimulus would have several labels."""

    def settle(names: list[Any]) -> bool:
        shown = sample.stimuli(plain + names)
        return 2 * levels(shown) <= len(sample) and predictability(shown, sample.label) > 0.98

    needed = [name for name in unsure[:_FEW] if 2 * len(sample[name].values) <= len(sample)]
    if not needed or not settle(needed):
        return []
    for name in needed[::-1]:
        needed = rest if settle(rest := [each for each in needed if each != name]) else needed
    return needed


def _odd_ones_out(
    sample: FirstRows, walls: list[Any], plain: list[Any], examined: list[Any], in_order: bool
) -> dict[Any, str]:
    """Features stand together and resemble each other. These columns do not."""
    columns = sample.table.columns
    stretch = dict(zip(columns, np.cumsum([name in walls for name in columns]), strict=True))
    widths = Counter(stretch[name] for name in plain)
    # Programs write a trial's stimulus before its answers, and its bookkeeping after them.
    answers = min((stretch.get(name, np.inf) for name in sample.answer_columns), default=0)
    main = max(widths, key=lambda each: (in_order and each < answers, widths[each], -each))
    odd = {name: "apart from the others" for name in plain if stretch[name] != main}
    numbers = {name: pd.Series(as_floats(sample[name])) for name in examined if name not in odd}
    sizes = {name: each.nunique() for name, each in numbers.items()}
    least_skew = max(0.6, 3 * (6 / len(sample)) ** 0.5)

    def balanced(names: Iterable[Any]) -> bool:
        counts = np.bincount(sample.stimuli(list(names)))
        return len(counts) > 3 and counts.min() == counts.max() > 1

    tests = {
        "skewed, as times are": lambda name: (
            sizes[name] > 20 and numbers[name].min() > 0 and numbers[name].skew() > least_skew
        ),
        "far finer than another": lambda name: sizes[name] > max(_FEW, 4 * min(sizes.values())),
        "free in a balanced design": lambda name: (
            len(plain) <= _FEW and balanced(sizes.keys() - {name}) > balanced(sizes)
        ),
    }
    if not in_order:
        tests = {
            "a few whole numbers": lambda name: (
                (numbers[name] % 1 == 0).all() and 2 * sizes[name] <= len(sample)
            )
        }
    for fault, test in tests.items():
        if len(found := list(filter(test, numbers))) < len(plain) - len(odd):
            odd = dict.fromkeys(found, fault) | odd
    return odd


def _tells_label(sample: FirstRows, name: Any) -> bool:
    """Whether the categories' means account for a fair part of a column's variance."""
    numbers = pd.Series(as_floats(sample[name]))[sample.label >= 0]
    means = numbers.groupby(sample.label[sample.label >= 0]).transform("mean")
    return bool(means.var() > 0.15 * numbers.var())
