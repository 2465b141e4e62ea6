import contextlib
import json
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

from tests.support import labelled
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.labelling.records import Answer
from viraal_pipeline.labelling.search import Wanted, files_holding

SECRET = "my name is Xaver Quirin, IBAN AT61 1904"


def forget(workspace, text, *options):
    (workspace.root / "erase.txt").write_text(text)
    with contextlib.chdir(workspace.root):
        return CliRunner().invoke(main, ["forget", "erase.txt", *options])


def test_a_text_is_purged_stays_out_and_is_traced_to_its_files(make_team, demo):
    team = make_team([*demo[:19], labelled(SECRET, "other")])
    (team.workspace.root / "data/b.jsonl").write_text(json.dumps({"text": f"you wrote:\n{SECRET}"}))
    (team.pool / "clean.txt").write_text(demo[0].text)
    team.round()
    team.fill(team.to_label / "batch_001.xlsx")
    team.round()
    assert b"Quirin" in team.store.path.read_bytes()

    result = forget(team.workspace, SECRET.upper())

    assert result.exit_code == 0 and "Erased 1 answers" in result.output
    assert [line.split(": ")[1] for line in result.output.splitlines() if ": data" in line] == [
        "data/01_raw/labels/batch_001.xlsx",
        "data/01_raw/pool/chats.txt",
        "data/07_model_output/to_label/batch_001.xlsx",
        "data/b.jsonl",
    ]
    assert not (team.workspace.root / "data/04_feature/cache").exists()

    team.round(give_up=True)

    assert b"Quirin" not in team.store.path.read_bytes()
    assert len(team.ledger.labels) == 19 and len(team.store.batches()) == 1
    assert len(team.store.rounds()) == 2  # a model that never met the text


def test_a_text_can_be_forgotten_before_the_first_round(make_team, demo):
    team = make_team([*demo[:4], labelled(SECRET)])
    (team.pool / "scan.pdf").write_bytes(b"%PDF\xff\xfe")

    assert "Cannot be searched: data/01_raw/pool/scan.pdf" in forget(team.workspace, SECRET).output

    (team.pool / "scan.pdf").unlink()
    team.round()
    assert len(team.rows(team.to_label / "batch_001.xlsx")) == 4


def test_outside_a_workspace_nothing_is_made(tmp_path):
    (tmp_path / "erase.txt").write_text(SECRET)
    with contextlib.chdir(tmp_path):
        result = CliRunner().invoke(main, ["forget", "erase.txt"])

    assert result.exit_code == 1 and "is no workspace" in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["erase.txt"]


def test_a_part_of_a_text_is_traced_to_the_store_and_erased_on_request(make_team, demo):
    team = make_team([*demo[:4], labelled("Xaver Quirin again")])
    team.store.create()
    team.store.add_answers([Answer(labelled(f"hello\n{SECRET}", "other"), None, "a.csv", "row 2")])

    printed = forget(team.workspace, "xaver quirin").output
    assert "1 longer texts in the store" in printed
    assert "Still holds one: data/03_primary/labels.sqlite" in printed

    printed = forget(team.workspace, "xaver quirin", "--containing").output
    team.round()

    assert "Erased 1 answers" in printed and "labels.sqlite" not in printed
    assert b"Quirin" not in team.store.path.read_bytes()
    assert len(team.rows(team.to_label / "batch_001.xlsx")) == 4


@pytest.mark.parametrize("text", ['Zoë\'s "old"\ncard', "上海", "Ann"])
def test_a_text_is_found_wherever_a_file_holds_it(tmp_path, store, text):
    table = pd.DataFrame({"text": ["hello"], "note": [f"明天{text}, he wrote"]})
    table.to_csv(tmp_path / ".partial-1.csv")
    table.to_parquet(tmp_path / "b.parquet")
    table.to_json(tmp_path / "c.jsonl", orient="records", lines=True)
    with pd.ExcelWriter(tmp_path / "d.xlsx") as workbook:
        table[["text"]].to_excel(workbook, sheet_name="first")
        table.to_excel(workbook, sheet_name="second")
    write_corpus([labelled(f"[{text[:2]}](name){text[2:]}", "a")], tmp_path / "e.yml")
    store.add_answers([Answer(labelled(text, "a"), None, "a.csv", "row 2")])
    shutil.move(store.path, tmp_path / "backup.sqlite")
    holding = set(tmp_path.iterdir())
    (tmp_path / "clean.txt").write_text("annual fee\nJoann\n海上")

    assert dict(files_holding(Wanted([text]), [tmp_path], [])) == dict.fromkeys(holding, True)
