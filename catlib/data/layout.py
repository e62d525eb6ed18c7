"""Which column of a lab's file plays which part in a trials table."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..settings import suggestion
from .errors import Options, ReadError
from .names import listed

ROLES = ("participant", "condition", "label", "response", "count")
#: A column whose name starts so is never a feature. Unlike `attrs`, a name survives a CSV file.
KEPT = "kept_"
#: The options that say how a file becomes a table, which come before any layout.
FILE_OPTIONS = ("encoding", "sheet", "header", "names", "stimuli_sheet")


def is_kept(column: Any) -> bool:
    """Whether a file marks this column as never a feature, in any letter case."""
    return str(column).lower().startswith(KEPT)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to make a trials table from a lab's table. A part that is None has no column.

    Attributes
    ----------
    features : the columns of coordinates, in the table or in the stimulus table
    participant, condition : a column, or several that together tell them apart
    order : a column or several to sort each learner's rows by; None takes them as they stand
    label, response : a column, or several of which each row fills one, as PsychoPy's routines do
    correct : {column: values that mean right}, to derive the labels of two categories
    count : the column that says how often a row's response was given
    counts : for totals with a column for each response, {category: column, or None for the rest}
    total : the column that says how often each row's stimulus was shown, or that number
    proportions : the counts are shares of the total
    pooled : the rows have no order, so each labelled stimulus is taught once before any response
    stimulus, stimulus_key : the columns that join the table to the stimulus table
    where : {column: value or values}; only rows that match in every column are read
    feedback : as `where`; only in these rows was the label shown, so only they teach
    recode, recode_responses : {value: category}, for labels and responses or for responses alone
    missing : the values that mean "no value" in labels and responses, besides NA and its like
    keep : other columns to return, each with `KEPT` before its name
    match_case : names that differ only by letter case are different names
    decimal : "." or ","; needed only if the numbers could be read either way
    standardize : scale each feature to mean 0 and deviation 1 over the distinct stimuli
    """

    features: Sequence[Any] = ()
    participant: Any = None
    condition: Any = None
    order: Any = None
    label: Any = None
    response: Any = None
    correct: Mapping[Any, Any] = field(default_factory=dict)
    count: Any = None
    counts: Mapping[Any, Any] = field(default_factory=dict)
    total: Any = None
    proportions: bool = False
    pooled: bool = False
    stimulus: Any = None
    stimulus_key: Any = None
    where: Mapping[Any, Any] = field(default_factory=dict)
    feedback: Mapping[Any, Any] = field(default_factory=dict)
    recode: Mapping[Any, Any] = field(default_factory=dict)
    recode_responses: Mapping[Any, Any] = field(default_factory=dict)
    missing: Sequence[Any] | None = None
    keep: Sequence[Any] = ()
    match_case: bool = False
    decimal: str | None = None
    standardize: bool = False

    @classmethod
    def of(cls, options: Options) -> "Layout":
        """From the keywords of `read_trials`."""
        usual = vars(cls())
        parts = {name: value for name, value in options.items() if name not in FILE_OPTIONS}
        for name, value in parts.items():
            if name not in usual:
                raise ReadError(f"There is no option {name!r}. {suggestion(name, usual)}")
            if isinstance(usual[name], dict) and not isinstance(value, Mapping | None):
                raise ReadError(f"{name} must be a dictionary, not {value!r}.")
        layout = cls(**{name: value for name, value in parts.items() if value is not None})
        return dataclasses.replace(layout, features=listed(layout.features))

    def columns(self) -> dict[Any, str]:
        """The part of each column in use."""
        named = {part: listed(getattr(self, part)) for part in (*ROLES, "stimulus", "order")}
        named |= {"counts": list(self.counts.values()), "total": listed(self.total)}
        named |= {"correct": list(self.correct), "feature": list(self.features)}
        return {name: part for part, names in named.items() for name in names if name is not None}
