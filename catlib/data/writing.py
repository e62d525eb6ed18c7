"""Writing tables that are safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd

# A spreadsheet runs text that starts with one of these signs, unless an apostrophe comes first.
# Text that already starts with apostrophes gets one more, so that reading can always remove one.
_FORMULA = re.compile(r"(?![-+]?[\d.]+\Z)['\s]*[=+\-@]")


def csv_text(frame: pd.DataFrame) -> str:
    """A table as CSV, in which text such as `=1+1` stays text. Our readers undo the protection.

    The index is written only if it has a name.
    """
    if any(frame.index.names):
        frame = frame.reset_index()
    safe = frame.rename(columns=_protected)
    for position, kind in enumerate(frame.dtypes):
        if kind.kind == "O":
            column = frame.iloc[:, position].astype(object)
            safe.isetitem(position, pd.Series(map(_protected, column), frame.index, dtype=object))
    return safe.to_csv(index=False, lineterminator="\n")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """`csv_text` as a file. Excel reads UTF-8 only after a byte-order mark."""
    return csv_text(frame).encode("utf-8-sig")


def _protected(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # Python's CSV writer does not quote a bare carriage return, which would start a new row.
    text = re.sub("\r\n?", "\n", value) if "\r" in value else value
    return f"'{text}" if _FORMULA.match(text) else text


def unprotected(text: str) -> str:
    """A cell as it was before `csv_text` wrote it."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
