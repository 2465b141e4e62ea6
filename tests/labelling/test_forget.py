import contextlib
import html
import io
import json
import os
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from click.testing import CliRunner
from openpyxl import load_workbook
from openpyxl.comments import Comment

from tests.kills import after_each_kill
from tests.labelling.desks import SECRET, answer, desk_in, holding_secret, work_at
from tests.support import labelled
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.formats.tables import write_table
from viraal_pipeline.labelling.erasure import forget as forgetting
from viraal_pipeline.labelling.erasure.search import Wanted, files_holding
from viraal_pipeline.labelling.store.records import Answer, row_id, text_key
from viraal_pipeline.models.vocabulary import Vocabulary


def forget(workspace, text, *options, typed=None):
    (workspace.root / "erase.txt").write_text(text)
    with contextlib.chdir(workspace.root):
        return CliRunner().invoke(main, ["forget", "erase.txt", *options], input=typed)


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
        "data/b.jsonl",
    ]
    assert not list((team.workspace.root / "data/04_feature").rglob("*.safetensors"))
    assert len(team.rows(team.to_label / "batch_001.xlsx")) == 19

    team.round(give_up=True)

    assert b"Quirin" not in team.store.path.read_bytes()
    assert len(team.ledger.labels) == 19 and len(team.store.batches()) == 1
    assert len(team.store.rounds()) == 2  # a model that never met the text


def test_a_text_can_be_forgotten_before_the_first_round(make_team, demo):
    team = make_team([*demo[:4], labelled(SECRET)])
    (team.pool / "scan.pdf").write_bytes(b"%PDF\xff\xfe")
    (team.workspace.root / "conf/local/catalog.yml").write_text("mine: {type: not.Installed}")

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
    assert "1 longer stored texts" in printed
    assert "Still holds one: data/03_primary/labels.sqlite" in printed

    printed = forget(team.workspace, "xaver quirin", "--containing").output
    team.round()

    assert "Erased 1 answers" in printed and "labels.sqlite" not in printed
    assert b"Quirin" not in team.store.path.read_bytes()
    assert len(team.rows(team.to_label / "batch_001.xlsx")) == 4


def test_containing_reaches_the_texts_that_no_round_has_taken_in(make_team, demo):
    team = make_team(demo[:4])
    (team.pool / "scan.pdf").write_bytes(b"%PDF\xff\xfe")
    write_sheet(team.to_label / "batch_001.csv", ["hello", "Quirin, of a batch that was lost"])
    write_corpus([labelled(SECRET, "a"), labelled("hello", "a")], team.labels / "new.jsonl")
    with contextlib.chdir(team.workspace.root):
        CliRunner().invoke(main, ["restore", "--afresh"])

    assert forget(team.workspace, "quirin", "--containing").exit_code == 0

    assert not holding_secret(team.to_label) and text_key(SECRET) in team.store.forgotten()
    assert text_key("hello") not in team.store.forgotten()


def test_a_person_is_asked_before_a_word_takes_longer_texts_with_it(make_team, demo):
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    team = make_team(demo[:4])
    team.store.create()
    team.store.add_answers([answer("thanks a lot, Quirin"), answer("no thanks"), answer("hello")])

    for typed, n_left in [(b"\n", 3), (b"y\n", 1)]:
        printed = forget(team.workspace, "thanks", "--containing", typed=Terminal(typed)).output

        assert "2 longer texts" in printed and len(team.store.answers()) == n_left


@pytest.mark.parametrize("text", ['Zoë\'s "old"\ncard', "上海", "Ann"])
def test_a_text_is_found_wherever_a_file_holds_it(tmp_path, store, text):
    table = pd.DataFrame({"text": ["hello"], "note": [f"明天{text}, he wrote"]})
    table.to_csv(tmp_path / ".partial-1.csv")
    table.to_parquet(tmp_path / "b.parquet")
    table.to_json(tmp_path / "c.jsonl", orient="records", lines=True)
    with pd.ExcelWriter(tmp_path / "d.xlsx") as workbook:
        table[["text"]].to_excel(workbook, sheet_name="first")
        table.to_excel(workbook, sheet_name="second")
    with ZipFile(tmp_path / "d.xlsx") as usual, ZipFile(tmp_path / "strict.xlsx", "w") as strict:
        for name in usual.namelist():
            names = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
            strict.writestr(name, re.sub(names, rb"purl.oclc.org/ooxml/\1/", usual.read(name)))
    noted = load_workbook(tmp_path / "d.xlsx")
    del noted["second"]
    noted["first"]["A2"].comment = Comment(text, "Ben")
    noted.save(tmp_path / "comment.xlsx")
    (tmp_path / "table.html").write_text(f"<td>{html.escape(text)}</td>")
    write_corpus([labelled(f"[{text[:2]}](name){text[2:]}", "a")], tmp_path / "e.yml")
    store.add_answers([Answer(labelled(text, "a"), None, "a.csv", "row 2")])
    shutil.move(store.path, tmp_path / "labels.sqlite.bak")
    (tmp_path / ".ipynb_checkpoints").mkdir()
    shown = {"print": text, "repr": repr(text), "table": f"<td>{html.escape(text)}</td>"}
    for name, output in shown.items():
        notebook = json.dumps({"outputs": output.splitlines(keepends=True)}, indent=1)
        (tmp_path / f".ipynb_checkpoints/{name}.ipynb").write_text(notebook)
    holding = set(filter(Path.is_file, tmp_path.rglob("*")))
    (tmp_path / "clean.txt").write_text("annual fee\nJoann\n海上")

    assert dict(files_holding(Wanted([text]), [tmp_path], [])) == dict.fromkeys(holding, True)


def test_what_cannot_be_searched_is_named_and_a_pipe_is_not_waited_for(tmp_path):
    (tmp_path / ".git/objects").mkdir(parents=True)
    (tmp_path / ".git/objects/ab").write_bytes(b"x\x9c\xff")
    (tmp_path / "archive").symlink_to(tmp_path / ".git")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "wide.txt").write_text(SECRET, encoding="utf-16-le")

    found = dict(files_holding(Wanted([SECRET]), [tmp_path], []))

    assert found == {tmp_path / name: False for name in (".git", "archive", "wide.txt")}


def test_a_paper_model_that_lists_all_of_a_texts_words_is_named(tmp_path):
    for name, text in {"own": SECRET, "public": "my name is Ann"}.items():
        (tmp_path / name).mkdir()
        Vocabulary.of([labelled(text)]).save(tmp_path / name / "encoder")

    found = dict(files_holding(Wanted([SECRET]), [tmp_path], []))

    assert found == {tmp_path / "own/encoder/words.json": True}


def test_an_encoders_own_vocabulary_is_not_taken_for_a_users_text(tmp_path, tiny_encoder):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "model/encoder")
    (encoder / "sentencepiece.bpe.model").write_bytes(b"\xff")
    (tmp_path / "vocab.txt").write_text("send")

    assert dict(files_holding(Wanted(["send"]), [tmp_path], [])) == {tmp_path / "vocab.txt": True}


@pytest.mark.usefixtures("undrawn")
def test_experiments_lose_the_text_and_only_the_trials_that_met_it(workspace, demo, tmp_path):
    def run(name, pipeline="active_learning"):
        arm = {"losses": "ce", "strategies": "random", "initial": 10, "rounds": 0, "n_seeds": 1}
        groups = {"experiment": arm, "model": {"fast": {"steps": 2}}, "compute": {"workers": 1}}
        corpus = {"train": str(tmp_path / f"{name}.jsonl"), "test": str(tmp_path / "test.jsonl")}
        workspace.run(pipeline, corpus=corpus, **groups)
        return set(workspace.cached())

    write_corpus(demo[:20], tmp_path / "public.jsonl")
    write_corpus([*demo[:20], labelled(SECRET, "other", "secret")], tmp_path / "own.jsonl")
    write_corpus(demo[20:30], tmp_path / "test.jsonl")
    public = run("public")
    assert run("own") > public != set()

    printed = forget(workspace, "quirin", "--containing").output

    assert "holds one: data" not in printed and "Cannot" not in printed
    assert not holding_secret(workspace.root / "data")
    assert set(workspace.cached()) == public
    assert len(workspace.newest("03_primary/pool.jsonl").read_text().splitlines()) == 20
    with pytest.raises(InputError, match="of another corpus"):
        run("own", "training")


def no_experiments(folder):
    return forgetting.Experiments(folder / "cache", [], folder / "hash", folder / "summary")


def write_sheet(path, texts):
    rows = [(row_id(text_key(text)), text, "greet", "x") for text in texts]
    write_table(path, ("id", "text", "intent", "done"), rows, {"done": ["x", "skip"]})


def test_a_workbook_keeps_the_work_that_was_done_in_it(tmp_path):
    desk = desk_in(tmp_path)
    path = desk.to_review / "review_001.xlsx"
    write_sheet(path, ["=1+1", SECRET, "x", "hello", "greet"])
    workbook = load_workbook(path)
    workbook.worksheets[0]["A3"] = None  # its id
    workbook.worksheets[0]["E5"] = "ask Ben"
    workbook.save(path)
    os.utime(path, (1e9, 1e9))

    with work_at(desk):
        forgetting.forget([SECRET, "x", "greet"], desk, no_experiments(tmp_path))

    sheet = load_workbook(path).worksheets[0]
    assert [row[1:] for row in sheet.values][1:] == [
        ("=1+1", "greet", "x", None),
        ("hello", "greet", "x", "ask Ben"),
    ]
    assert sheet["B2"].data_type == "s" and sheet.data_validations.count == 1
    assert not holding_secret(tmp_path) and path.stat().st_mtime == 1e9


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp1252")])
def test_a_csv_sheet_keeps_the_bytes_of_its_other_rows(tmp_path, separator, encoding):
    desk, text = desk_in(tmp_path), f"Zoë:\n{SECRET}"
    rows = ["id|text|done", 't1|"Zoë\nagain"|x', f'{row_id(text_key(text))}|"{text}"|', "t2|hi|"]
    rows = [f"{row}\r\n".replace("|", separator) for row in rows]
    desk.to_review.mkdir(parents=True)
    (desk.to_review / "a.csv").write_bytes("".join(rows).encode(encoding))

    with work_at(desk):
        forgetting.forget([text], desk, no_experiments(tmp_path))

    assert (desk.to_review / "a.csv").read_bytes() == "".join([*rows[:2], rows[3]]).encode(encoding)


def test_a_killed_forget_is_finished_by_the_next(tmp_path):
    root = tmp_path / "workspace"
    desk, pool = desk_in(root), root / "pool.jsonl/1/pool.jsonl"
    experiments = forgetting.Experiments(root / "cache", [pool.parents[1]], root / "a", root / "b")
    with work_at(desk):
        desk.store.add_answers([answer("hello"), answer(SECRET)])
    write_sheet(desk.to_label / "batch_001.csv", ["hello", SECRET])
    write_corpus([labelled(SECRET), labelled("hello")], pool)

    def erase():
        with work_at(desk_in(root)) as desk:
            known = {*forgetting.stored_texts(desk), *experiments.texts()}
            forgetting.forget(set(filter(Wanted(["quirin"]).is_in, known)), desk, experiments)

    n_left = set()
    for _ in after_each_kill(root, erase, every=4):
        n_left.add(len(holding_secret(root)))
        erase()
        assert not holding_secret(root) and not list(root.rglob(".partial-*"))
        assert [each.utterance.text for each in desk.store.answers()] == ["hello"]
        assert list(experiments.texts()) == ["hello"]
        assert "hello" in (desk.to_label / "batch_001.csv").read_text()
    assert n_left >= {0, 1, 2, 3, 4}  # so the kills fell between all of its files
