import contextlib
import json

from click.testing import CliRunner

from tests.support import labelled
from viraal_pipeline.commands import main

SECRET = "my name is Xaver Quirin, IBAN AT61 1904"


def forget(workspace, text):
    (workspace.root / "erase.txt").write_text(text)
    with contextlib.chdir(workspace.root):
        return CliRunner().invoke(main, ["forget", "erase.txt"])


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
