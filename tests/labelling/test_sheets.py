import shutil
import subprocess

import pytest
from openpyxl import load_workbook

from tests.support import labelled
from viraal_pipeline.corpus.formats import markup, write_corpus

AWKWARD = [
    "👍🏽 send 5€ to [Zoe\u0308](payee)",
    "=1+[1](amount)",
    "+41 [79](amount) 000",
    "-[5](amount) euros",
    "@[anna](payee)",
    "<b>[Oslo](city)</b>",
    "see \\[x\\](y) in [Oslo](city)",
    "two\n[lines](card)",
    "明天[上海](city)天气",
    *["NA", "null", "None", "[007](amount)", "1e5", "3/4"],
]


def through_libreoffice(path, format, folder):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice on the PATH")
    utf8 = ["--infilter=CSV:44,34,76"] if path.suffix == ".csv" else []
    target = "csv:Text - txt - csv (StarCalc):59,34,76" if format == "csv" else format
    profile = f"-env:UserInstallation={(folder.parents[1] / 'libreoffice').as_uri()}"
    command = ["soffice", profile, "--headless", *utf8, "--convert-to", target, "--outdir", folder]
    subprocess.run([*command, path], check=True, capture_output=True)
    return folder / f"{path.stem}.{format}"


@pytest.mark.parametrize("format", ["xlsx", "csv"])
def test_a_batch_survives_libreoffice_with_rows_sorted_and_a_column_added(
    make_team, demo, tmp_path, format
):
    team = make_team([*(labelled(text, "awkward") for text in AWKWARD), *demo[:15]])
    (team.pool / "chats.txt").unlink()
    write_corpus(team.gold.values(), team.pool / "chats.jsonl")
    team.round(format=format)
    text_of = {q.utterance.id: q.utterance.text for q in team.store.batches()[0].questions}

    opened = through_libreoffice(team.to_label / f"batch_001.{format}", "xlsx", tmp_path / "opened")
    workbook = load_workbook(opened)
    sheet = workbook.worksheets[0]
    rows = sorted(sheet.iter_rows(min_row=2, values_only=True), key=lambda row: str(row[1]))
    sheet.insert_cols(2)
    sheet.cell(1, 2, "my notes")
    for number, (id, text, *_) in enumerate(rows, start=2):
        gold = team.gold[text_of[id]]
        typed = markup.render(gold) if gold.slots else text
        for column, value in enumerate([id, "hm", text, "awkward", typed, "X"], start=1):
            sheet.cell(number, column, value).data_type = "s"
    workbook.save(opened)
    shutil.copy(through_libreoffice(opened, format, tmp_path / "saved"), team.labels)
    team.round(format=format)

    assert {row.text: row.slots for row in team.ledger.labels.values()} == {
        row.text: row.slots for row in team.gold.values()
    }
    assert not any(team.ledger.open_questions())
