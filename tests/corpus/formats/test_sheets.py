import shutil
import subprocess
from collections import Counter

import pytest
from openpyxl import load_workbook

from viraal_pipeline.corpus.formats import ReadOptions, iter_rows, markup
from viraal_pipeline.corpus.formats.tables import write_table
from viraal_pipeline.corpus.utterance import Span, Utterance

COLUMNS = ["id", "text", "intent", "annotated", "done", "annotator"]
HEADER = ",".join(COLUMNS) + "\n"
AWKWARD = [
    *("=1+1", "+47 22", "-5", "@home", " =A1", "'=1+1", "''007", "'tis", "<b>hi</b>", "[x](y)"),
    *("007", "1e5", "3/4", "12", "1.50", "50%", "$5", "(5)", "10:30", "5 pm", "May 5", "true"),
    *("2024-01-02", "4111111111111111111", "#N/A", "NA", " edges ", 'a;b,"c"', "👍🏽 Zoe\u0308"),
    *("two\nlines", "two\r\nlines", "\nfirst\n\nlast\n", "tab\t\nbed", "nul\0 bell\a \x1b\x85"),
    *("_x000D_", "_x5_ x005F_", "⟨U+0041⟩", "\uffff\u2028", "two  spaces\n  here", "مرحبا\u200f"),
]
LABELLED = [
    Utterance(
        f"00{number}",
        text + tail,
        "1e5",
        (Span(len(text) + 1, len(text) + 2, "x"),) if tail else (),
    )
    for number, text in enumerate(AWKWARD)
    for tail in ("", " a")
]


def write_sheet(path):
    rows = [(u.id, u.text, u.intent, markup.render(u), "x", None) for u in LABELLED]
    write_table(path, COLUMNS, rows, {"intent": [f"intent_{i}" for i in range(200)]})
    return path


def read_sheet(path):
    return [row.utterance for row in iter_rows(path, ReadOptions(), Counter())]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_any_text_reads_back(tmp_path, name):
    assert read_sheet(write_sheet(tmp_path / name)) == LABELLED


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice (soffice)")
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("saved_as", ["xlsx", "csv:Text - txt - csv (StarCalc):59,34,76"])
def test_any_text_survives_libreoffice(tmp_path, tmp_path_factory, name, saved_as):
    profile = (tmp_path_factory.getbasetemp() / "libreoffice").as_uri()
    command = ["soffice", f"-env:UserInstallation={profile}", "--headless"]
    if name == "a.csv":
        command.append("--infilter=CSV:44,34,76,1,,0,false,true")  # UTF-8; detect dates too
    command += ["--convert-to", saved_as, "--outdir", tmp_path / "saved"]
    subprocess.run([*command, write_sheet(tmp_path / name)], check=True, timeout=180)

    assert [read_sheet(path) for path in (tmp_path / "saved").iterdir()] == [LABELLED]


def test_a_workbook_holds_only_text_and_an_open_drop_down(tmp_path):
    workbook = load_workbook(write_sheet(tmp_path / "a.xlsx"))
    sheet = workbook.active
    [rule] = sheet.data_validations.dataValidation

    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}
    assert sheet["F2"].number_format == "@"
    assert sheet.freeze_panes == "A2"
    assert (rule.formula1, str(rule.sqref)) == ("choices!$A$1:$A$200", f"C2:C{len(LABELLED) + 1}")
    assert not rule.showErrorMessage
    assert workbook["choices"]["A200"].value == "intent_199"


def test_only_done_rows_carry_labels(rows):
    sheet = rows(
        "a.csv",
        "Note,Done?,Annotated,Text,Intent,ID,Annotator\n"
        "hm, X ,to [Oslo](city),to Oslo,fly,a,Ada\n"
        ",TRUE,,hi,greet,b,\n"
        ",1,hi,hi,,c,\n"
        ",,to [Os,to Oslo,fly,d,\n"
        ",no,hi,hi,greet,e,\n"
        ",Skip,[hi,hi,greet,f,Bo\n",
    )

    assert [(r.utterance.id, r.status, r.utterance.intent, r.utterance.slots) for r in sheet] == [
        ("a", "done", "fly", (Span(3, 7, "city"),)),
        ("b", "done", "greet", None),
        ("c", "done", None, ()),
        ("d", "open", None, None),
        ("e", "open", None, None),
        ("f", "skipped", None, None),
    ]
    assert [row.annotator for row in sheet] == ["Ada", None, None, None, None, "Bo"]


@pytest.mark.parametrize(
    ("text", "annotated"),
    [
        (" to Oslo", "to [Oslo](city)  "),
        ("go\r\nto Oslo", "go\nto [Oslo ](city)"),
        ("it's Oslo", "It’s [Oslo](city)"),
        ("[1] Oslo", "[1] [Oslo](city)"),
    ],
)
def test_harmless_differences_from_the_text_are_forgiven(read, text, annotated):
    sheet = read("a.csv", f'{HEADER}1,"{text}",fly,"{annotated}",x,\n')

    assert sheet == [(text, "fly", [("Oslo", "city")])]


def test_a_text_copied_with_its_brackets_has_no_slots(read):
    assert read("a.csv", f"{HEADER}1,[x](y),ask,[x](y),x,\n") == [("[x](y)", "ask", ())]


def test_every_bad_row_is_listed(refusal):
    message = refusal(
        "a.csv",
        f"{HEADER}1,to Oslo,fly,to [Rome](city),x,\n2,hi,greet,hi,x,\n3,hi,greet,hi,maybe,\n"
        "4,to Oslo,fly,to [Oslo](city,x,\n5,,fly,to Oslo,x,\n",
    )

    assert [line.split("a.csv, ")[1][:26] for line in message.splitlines()] == [
        "row 2: `annotated` without",
        "row 4: `done` must be x (o",
        "row 5: in `annotated`, the",
        "row 6: `text` is empty but",
    ]
    assert "Oslo" not in message
