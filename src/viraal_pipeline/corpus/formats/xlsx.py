"""Excel workbooks."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import cells, columns, workbooks
from viraal_pipeline.corpus.formats.records import Record, Table, under_header
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import MAX_UNPACKED_XLSX_SIZE, ZIP_DAMAGE, Source

_MAX_ROWS, _MAX_CELL_LENGTH = 1_048_576, 32_767  # Excel's own
_WIDTHS = {"id": 12, "text": 60, "annotated": 70, "done": 9, "annotator": 16, "other_view": 70}
_CHOICES_SHEET, _GUIDE_SHEET = "choices", "labelling guide"
# openpyxl has no error of its own for a bad file: these come from the zip and the XML inside it.
_DAMAGE = (*ZIP_DAMAGE, LookupError, SyntaxError, TypeError, ValueError)


def read(source: Source) -> Iterator[Row]:
    return Table(source, _records).rows()


def _records(source: Source) -> Iterator[Record]:
    try:
        with source.open() as file:
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            source.limit_size(MAX_UNPACKED_XLSX_SIZE, unpacked, "unpacked, the workbook")
            with workbooks.opened(file) as tabs:
                tables = _tables(source, tabs)
                for tab in tables:
                    prefix = f"tab {tab.title!r}, " if len(tables) > 1 else ""
                    unused: set[int] = set()  # known once the header is found
                    grid = workbooks.grid(tab, unused)
                    for place, names, row in under_header(source, grid, ragged=True):
                        unused.update(names.others)
                        yield prefix + place, names, row
    except InputError:
        raise
    except _DAMAGE:
        raise source.refusal(
            "is damaged, has a password, or is no xlsx workbook; save it again as xlsx or CSV"
        ) from None


def _tables(source: Source, tabs: list[Any]) -> list[Any]:
    """The visible tabs that have the header, or else the first, to be refused."""
    # A name in our guide, such as the intent `question`, may look like a heading.
    tabs = [tab for tab in tabs if tab.title != _GUIDE_SHEET]
    tops = {tab: list(islice(workbooks.grid(tab), columns.HEADER_SEARCH_ROWS)) for tab in tabs}
    headers = {tab: header for tab in tabs if (header := _header(source, tops[tab]))}
    visible = [tab for tab in tabs if tab.sheet_state == "visible"]
    shown = [tab for tab in visible if tab in headers]
    if not shown:
        return visible[:1]
    # One known name may be a word in a legend, unless the best header has it too.
    best = max((headers[tab] for tab in shown), key=lambda header: header[0])[1]
    tables = [t for t in shown if headers[t][0] > 1 or headers[t][1] & best or not best]
    for tab in tabs:
        if tab not in visible and tab in headers and tab.title != _CHOICES_SHEET:
            source.notices["hidden tabs not read"] += 1
        elif tab in visible and tab not in tables and any(map(any, tops[tab])):
            source.notices["tabs without the header not read"] += 1
    return tables


def _header(source: Source, top: list[list[str]]) -> tuple[int, set[str]] | None:
    """How many of its names we know, and all of them."""
    if (found := columns.find_header(top, source.options)) is None:
        return None
    n_known, position = found
    names = () if position == columns.GIVEN else top[position]
    return n_known, {columns.plain_name(name) for name in names if name}


def write(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[str | None]],
    choices: Mapping[str, Sequence[str]] | None = None,
    guide: Sequence[Sequence[str]] = (),
) -> None:
    workbook = Workbook(write_only=True)
    # The format "@" keeps what is typed later as text, too.
    wrapped = Alignment(wrap_text=True, vertical="top")
    plain, bold = Font(name="Calibri", size=11), Font(name="Calibri", size=11, bold=True)
    workbook.add_named_style(NamedStyle("cell", plain, number_format="@", alignment=wrapped))
    workbook.add_named_style(NamedStyle("header", bold, PatternFill("solid", fgColor="DDE6F0")))
    sheet = workbook.create_sheet("utterances")
    sheet.freeze_panes = "A2"
    letters = {name: get_column_letter(number) for number, name in enumerate(header, 1)}
    for name, letter in letters.items():
        sheet.column_dimensions[letter].width = _WIDTHS.get(name, 28)
    sheet.append([_text_cell(sheet, name, "header") for name in header])
    last_row = 1
    try:
        for last_row, row in enumerate(rows, 2):
            if last_row > _MAX_ROWS:
                raise InputError(f"an xlsx sheet holds at most {_MAX_ROWS:,} rows; write CSV")
            sheet.append([_text_cell(sheet, text) for text in row])
    except BaseException:
        sheet.close()
        raise
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{last_row}"
    lists = {letters[name]: names for name, names in (choices or {}).items() if names}
    if lists:
        _add_drop_downs(workbook, sheet, lists, last_row)
    if guide:
        _add_guide(workbook, guide)
    workbook.save(path)


def _add_guide(workbook: Workbook, rows: Sequence[Sequence[str]]) -> None:
    sheet = workbook.create_sheet(_GUIDE_SHEET)
    sheet.column_dimensions["B"].width, sheet.column_dimensions["C"].width = 28, 90
    for number, row in enumerate(rows):
        sheet.append([_text_cell(sheet, text, "cell" if number else "header") for text in row])


def _add_drop_downs(
    workbook: Workbook, sheet: Any, lists: dict[str, Sequence[str]], last_row: int
) -> None:
    # A list written into the rule itself is limited to 255 characters; a range is not.
    hidden = workbook.create_sheet(_CHOICES_SHEET)
    hidden.sheet_state = "hidden"
    for row in zip_longest(*lists.values()):
        hidden.append([_text_cell(hidden, name) for name in row])
    for number, (letter, names) in enumerate(lists.items(), 1):
        column = get_column_letter(number)
        rule = DataValidation(
            type="list",
            formula1=f"{_CHOICES_SHEET}!${column}$1:${column}${len(names)}",
            allow_blank=True,
            showErrorMessage=False,  # so that a new name is accepted
            sqref=f"{letter}2:{letter}{max(last_row, 2)}",
        )
        sheet.data_validations.append(rule)


def _text_cell(sheet: Any, text: str | None, style: str = "cell") -> Any:
    protected = cells.protect(text or "", typed=True)
    if len(protected) > _MAX_CELL_LENGTH:
        raise InputError(f"an xlsx cell holds at most {_MAX_CELL_LENGTH:,} characters; write CSV")
    cell = WriteOnlyCell(sheet, protected or None)
    cell.style = style
    if protected:
        cell.data_type = "s"  # openpyxl takes a leading `=` for a formula
    return cell
