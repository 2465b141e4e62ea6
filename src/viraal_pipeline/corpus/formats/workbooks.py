"""A workbook's tabs, with their cells as a person sees them."""

import re
import shutil
import warnings
import zipfile
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from viraal_pipeline.corpus.formats import cells, number_formats

_EXCEL_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # openpyxl leaves these encoded
# Strict Open XML differs, for us, only in these names, which openpyxl does not know.
_STRICT_NAME = re.compile(
    rb"""((?:xmlns[\w:]*|Type)=["'])http://purl\.oclc\.org/ooxml/(spreadsheetml|officeDocument)/"""
)
_USUAL_NAME = rb"\1http://schemas.openxmlformats.org/\2/2006/"
_NAMES_WITHIN = 2**20  # bytes from the start of a part
# Built-in formats that openpyxl spells otherwise than a spreadsheet in the US shows them.
_AS_SHOWN = {
    14: "m/d/yyyy",
    22: "m/d/yyyy h:mm",
    44: r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_)',
    47: "mm:ss.0",
}


@contextmanager
def opened(file: IO[bytes]) -> Iterator[list[Any]]:
    """The tabs, hidden ones too."""
    archive = zipfile.ZipFile(file)
    with ExitStack() as stack:
        if _STRICT_NAME.search(archive.read("_rels/.rels")):
            file = stack.enter_context(TemporaryFile())
            _copy_with_usual_names(archive, file)
        with warnings.catch_warnings(action="ignore"):  # about what we do not read
            workbook = load_workbook(file, read_only=True, keep_links=False)
        yield workbook.worksheets


def _copy_with_usual_names(archive: zipfile.ZipFile, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as old, copy.open(name, "w") as new:
                new.write(_STRICT_NAME.sub(_USUAL_NAME, old.read(_NAMES_WITHIN)))
                shutil.copyfileobj(old, new)


class _Parser(WorkSheetParser):
    """openpyxl's public rows turn numbers into dates, and uncomputed formulas into blanks."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        is_empty = cell["value"] is None and cell["data_type"] == "n"
        if is_empty and element.find(FORMULA_TAG) is not None:
            cell["data_type"] = "f"
        return cell


def grid(tab: Any, unused: Container[int] = ()) -> Iterator[list[str]]:
    """Every row from the first, whatever size the file records.

    Numbers at the `unused` positions are not formatted, which is slow.
    """
    last = 0
    with tab._get_source() as xml:
        for number, found in _Parser(xml, tab._shared_strings, data_only=True).parse():
            yield from ([] for _ in range(last + 1, number))
            texts = {cell["column"]: _text(tab, cell, unused) for cell in found}
            yield [texts.get(column + 1, "") for column in range(max(texts, default=0))]
            last = number


def _text(tab: Any, cell: dict[str, Any], unused: Container[int]) -> str:
    value, kind = cell["value"], cell["data_type"]
    if kind == "f":
        return _unreadable(cell, "has a formula with no result; open the workbook and save it")
    if value is None:
        return ""
    if kind == "e":
        return _unreadable(cell, f"shows the error {value:.20}; type its text again after a '")
    if kind == "b":
        return str(value).upper()
    if isinstance(value, str):
        return cells.restore(_EXCEL_CONTROL.sub(lambda match: chr(int(match[1], 16)), value))
    if cell["column"] - 1 in unused:
        return str(value)
    styled, epoch = ReadOnlyCell(tab, **cell), tab.parent.epoch
    code = _AS_SHOWN.get(styled.style_array.numFmtId) or styled.number_format
    try:
        return number_formats.shown(to_excel(value, epoch) if kind == "d" else value, code, epoch)
    except (ValueError, ArithmeticError, LookupError):
        return _unreadable(cell, "has a number format that cannot be read; save the tab as CSV")


def _unreadable(cell: dict[str, Any], cause: str) -> str:
    return cells.Unreadable(f"cell {get_column_letter(cell['column'])}{cell['row']} {cause}")
