"""Cells that a spreadsheet program hands back as it got them."""

import re
from typing import Any

import regex

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH_ENDING = "uary|ruary|ch|il|e|y|ust|t|tember|ober|ember"
# What opening a CSV file turns into a formula, number, date or truth value. A short whole
# number is left out, as it is saved back the same.
_CONVERTED = regex.compile(
    r"(?![1-9][0-9]{0,8}\Z|0\Z)\s*(?:[=+\-@]|(?:true|false|#\S+[!?a])\s*\Z"
    rf"|(?=\D*\d)(?:[\d\s\p{{Sc}}.,:/%()+\-et]|[ap]m|(?:{_MONTH})(?:{_MONTH_ENDING})?)++\Z)",
    regex.IGNORECASE,
)
# Characters that spreadsheets drop or change, the end of what xlsx would take for its own
# escape, and the start of what we would take for ours.
_FRAGILE = regex.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
    r"|(?<=_x[0-9A-Fa-f]{1,4}|x005F)_|⟨(?=U\+)|\A\n|\n\Z"
)
_CODE_POINT = re.compile(r"⟨U\+([0-9A-F]{4})⟩")


class Unreadable(str):
    """Stands for a cell that has no text, and says why. It is a fault only if the cell is used."""


def protect(text: str, *, typed: bool) -> str:
    """`typed`: the file itself says that the cell is text, as xlsx does and CSV cannot."""
    text = _FRAGILE.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)
    needs_mark = (not typed or text.startswith("'")) and _CONVERTED.match(text.lstrip("'"))
    return f"'{text}" if needs_mark else text


def restore(cell: str) -> str:
    if cell.startswith("'") and _CONVERTED.match(cell.lstrip("'")):
        cell = cell[1:]
    return _CODE_POINT.sub(lambda match: chr(int(match[1], 16)), cell) if "⟨" in cell else cell


def as_text(value: Any) -> str:
    """A cell of a typed file as a person reads it."""
    if isinstance(value, Unreadable):
        raise ValueError(value)
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas writes NaN for an empty cell
        return ""
    if isinstance(value, list | dict):
        raise ValueError("found a list or an object where a text belongs")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
