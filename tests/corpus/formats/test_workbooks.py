import csv
import io
import re
import shutil
import subprocess
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import MAC_EPOCH

from viraal_pipeline.corpus.formats import number_formats, read_corpus

MARCH_4 = 45355.5735  # 2024, at 13:45:50
SHOWN = [
    (MARCH_4, "d-mmm", "4-Mar"),
    (MARCH_4, "mm-dd-yy", "3/4/2024"),  # the built-in short date
    (MARCH_4, "[$-409]dddd, mmmm d", "Monday, March 4"),
    (MARCH_4, "h:mm AM/PM", "1:45 PM"),
    (1.5, "[h]:mm", "36:00"),
    (0.1, "0%", "10%"),
    (501, "00000", "00501"),
    (5551234567, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(555) 123-4567"),
    (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($1,234.50)"),
    (2.675, "0.00 [$€-407]", "2.68 €"),
    (100000, "0.00E+00", "1.00E+05"),
    (1.5, "# ?/?", "1 1/2"),
    (0.1 + 0.2, "General", "0.3"),
    (True, "General", "TRUE"),
]
# Where the two differ, we follow Excel: it keeps the point of `#.##`, and rounds seconds.
NUMBER_CODES = [
    *("General", "0", "0.00", "#,##0", "#.0#", "0.0%", "00000", "000-00-0000", "#,##0,", "0.0?"),
    *("0.00E+00", "##0.0E+0", "# ?/?", "# ??/??", "# ?/8", '0 "kg"', '0;(0);"none"', "+0;-0"),
    *("[$£-809]#,##0.00", r'_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_)', "0000 0000"),
]
DATE_CODES = [
    *("yyyy-mm-dd", "dd.mm.yy", "mmm-yy", "ddd d mmmm", "h:mm", "hh:mm:ss", "h AM/PM", "mm:ss"),
    *("[h]:mm:ss", "mm:ss.0", "m/d/yy h:mm", "d/m;@", 'yyyy"年"m"月"d"日"'),
]


def workbook(tabs, hidden=(), **settings):
    book = Workbook()
    book.remove(book.active)
    for name, value in settings.items():
        setattr(book, name, value)
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        tab.sheet_state = "hidden" if title in hidden else "visible"
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                tab.cell(number, column, value).number_format = code
    book.save(file := io.BytesIO())
    return file.getvalue()


def texts(*cells, **settings):
    return workbook({"a": [["text"], *([cell] for cell in cells)]}, **settings)


def test_a_cell_gives_the_text_that_it_shows(read):
    rows = read("a.xlsx", texts(*((value, code) for value, code, _ in SHOWN)))

    assert [row[0] for row in rows] == [text for _, _, text in SHOWN]


def test_a_mac_workbook_counts_its_days_from_1904(read):
    assert (
        read("a.xlsx", texts((date(2024, 3, 4), "d-mmm-yy"), epoch=MAC_EPOCH))[0][0] == "4-Mar-24"
    )


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice (soffice)")
def test_cells_read_as_libreoffice_shows_them(read, save, tmp_path, tmp_path_factory):
    numbers = [0, 7, 0.125, 0.999, 2.675, 501, -42.5, 99999.5, 1234567.891]
    days = [MARCH_4, 45000, 45291.99, 61.25, 36526.000697]
    cells = [(value, code) for value, code, _ in SHOWN]
    cells += [(number, code) for code in NUMBER_CODES for number in numbers]
    cells += [(day, code) for code in DATE_CODES for day in days]
    content = workbook({"a": [["text", "note"], *([cell, "x"] for cell in cells)]})
    profile = (tmp_path_factory.getbasetemp() / "libreoffice").as_uri()
    command = ["soffice", f"-env:UserInstallation={profile}", "--headless"]
    command += ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true"]
    subprocess.run(
        [*command, "--outdir", tmp_path, save("a.xlsx", content)], check=True, timeout=180
    )
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        seen = [row["text"] for row in csv.DictReader(file)]

    ours = [row[0] for row in read("a.xlsx", content)]

    # Spaces only align a column.
    assert [
        (*c, o, s) for c, o, s in zip(cells, ours, seen, strict=True) if o.split() != s.split()
    ] == []


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("#NAME?", "shows the error #NAME?"),
        ("=B1", "has a formula with no result"),
        ((MARCH_4, "[$-407]d. mmmm"), "has a number format"),
        ((1e300, "d-mmm"), "has a number format"),
    ],
)
def test_a_cell_without_a_text_is_named_only_if_it_is_used(read, refusal, cell, cause):
    def sheet(*row):
        return workbook({"a": [["text", "intent", "note"], [], row]})

    assert f"row 3: cell A3 {cause}" in refusal("a.xlsx", sheet(cell, "greet"))
    assert f"row 3: cell B3 {cause}" in refusal("a.xlsx", sheet("hi", cell))
    assert read("a.xlsx", sheet("hi", "greet", cell)) == [("hi", "greet", None)]
    assert read("a.xlsx", sheet("hi", cell), labels=False) == [("hi", None, None)]


def test_strict_open_xml(read):
    link = "http://purl.oclc.org/ooxml/spreadsheetml/main"
    usual = texts(link, (datetime(2024, 3, 4), "d-mmm"), iso_dates=True)
    with (
        zipfile.ZipFile(io.BytesIO(usual)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            names = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
            new.writestr(name, re.sub(names, rb"purl.oclc.org/ooxml/\1/", old.read(name)))

    assert [row[0] for row in read("a.xlsx", file.getvalue())] == [link, "4-Mar"]


def test_every_visible_tab_with_the_header_is_read(rows, notices):
    tabs = {
        "Read me": [["How to label"], [], ["question"], ["is for anything asked"]],
        "May": [["text", "intent"], ["hi", "greet"]],
        "Old": [["text", "intent"], ["draft", "greet"]],
        "June": [["Title"], [], ["Intent", "Message"], ["leave", "bye"]],
        "To do": [["Text"], ["later"]],
        "Empty": [],
    }

    found = rows("a.xlsx", workbook(tabs, hidden=["Old"]))

    assert [(r.place, r.utterance.id, r.utterance.text, r.utterance.intent) for r in found] == [
        ("tab 'May', row 2", "1", "hi", "greet"),
        ("tab 'June', row 4", "2", "bye", "leave"),
        ("tab 'To do', row 2", "3", "later", None),
    ]
    assert notices["hidden tabs not read"] == notices["tabs without the header not read"] == 1


def test_numbers_are_formatted_only_in_the_columns_that_are_read(tmp_path, monkeypatch):
    book, shown, formatted = Workbook(), number_formats.shown, []
    book.active.append(["text", "cost"])
    for row in range(2, 502):
        book.active.append([0.1, 2.5])
        book.active.cell(row, 1).number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    monkeypatch.setattr(number_formats, "shown", lambda *a: formatted.append(a[0]) or shown(*a))

    assert [row.text for row in read_corpus(tmp_path / "a.xlsx")] == ["10%"] * 500
    assert formatted.count(2.5) < 100
