"""The page beside rounds, `forget`, `restore` and its own training, and on an old store."""

import csv
import os
import random
import re
import shutil
import signal
from contextlib import chdir
from dataclasses import replace

import psutil
import pytest
from click.testing import CliRunner

from tests.labelling.desks import SECRET, holding_secret
from tests.labelling.plain_round import desk_of, parameters_of, play_round
from tests.page.serving import TOKEN, Client, fill_pool, served
from tests.support import RELEASED, labelled, wait_until
from viraal_pipeline import load_model, read_corpus
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands import main
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import PAGE, Answer, Batch, Question, now
from viraal_pipeline.labelling.store.scheme import SCHEME, Scheme
from viraal_pipeline.models.encoder import Encoder


def viraal(workspace, *arguments):
    with chdir(workspace.root):
        result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_page_and_rounds_see_each_other(workspace, demo):
    root, settings = workspace.root, {"format": "csv", "query_size": 20}
    fill_pool(workspace, demo[:120])
    with served(workspace, demo) as page:
        on_page = {question["text"] for question in page.label(50)}
        play_round(root, parameters_of(root, settings, {}))
        assert page.get("progress")["n_labels"] == 50
        with (root / "data/07_model_output/to_label/batch_001.csv").open(encoding="utf-8-sig") as f:
            rows = list(csv.DictReader(f))
        in_sheet, others = {row["text"] for row in rows}, {q["text"] for q in page.next(n=120)}
        assert len(on_page | in_sheet | others) == len(on_page) + len(in_sheet) + len(others) == 120

        with (root / "data/01_raw/labels/done.csv").open("w", newline="") as file:
            sheet = csv.DictWriter(file, list(rows[0]))
            sheet.writeheader()
            sheet.writerows(row | {"intent": "from_sheet", "done": "x"} for row in rows)
        play_round(root, parameters_of(root, settings | {"train": False, "query_size": 0}, {}))
        assert len(page.labels(intent="from_sheet")) == 20
        assert page.settle()["n_learnt"] == 70


def test_a_given_up_held_out_text_that_the_page_chose_is_no_fair_sample(tmp_path):
    store, row = LabelStore(tmp_path / "labels.sqlite"), labelled("hello", "greet")
    store.create()
    store.add_batch(Batch(1, "csv", 0, (Question(row.without_labels(), held_out=True),)))
    store.give_up([1])
    store.add_page_answers([Answer(row, "anna", PAGE, "label", receipt="1")], [], None)
    assert Ledger(store, Scheme()).held_out == []


def test_a_second_server_is_refused(workspace):
    with served(workspace), pytest.raises(InputError, match="already"), served(workspace):
        pass


def test_forget_holds_beside_a_running_server(workspace, demo, tmp_path, monkeypatch):
    (erase := tmp_path / "erase.txt").write_text(SECRET)
    content = "\n".join([SECRET, *(row.text for row in demo[:40])]).encode()
    with served(workspace) as page:
        found = page.send("POST", "uploads?name=chat.txt", data=content).json()
        page.post("pool", upload=found["upload"])
        (question,) = [q for q in page.next(n=41) if q["text"] == SECRET]
        page.answer(answer := {"id": question["id"], "intent": "hello"})
        page.settle()
        assert "Still holds" not in viraal(workspace, "forget", str(erase))

        assert page.answer(answer | {"intent": "again"})["unknown"] == [question["id"]]
        for route in ("next?n=41", "recent?", "labels?", "search?q=IBAN", "search?q=X&mode=words"):
            assert "Quirin" not in page.send("GET", f"{route}&annotator=anna").text
        cache = workspace.root / "data/04_feature/cache/sources/labelling/text_keys.v1"
        wait_until(lambda: cache.exists() and cache.stat().st_size == 40 * 8, 60)
    assert holding_secret(workspace.root) == []

    encode, sizes = Encoder.encode, []
    monkeypatch.setattr(Encoder, "encode", lambda *a: sizes.append(len(a[1])) or encode(*a))
    with served(workspace) as page:
        assert len(page.next(n=41)) == 40 and sizes == [1]  # the others were kept


def test_an_older_copy_of_the_store_is_refused_until_it_is_restored(workspace, demo, tmp_path):
    store = desk_of(workspace.root).store
    fill_pool(workspace, demo[:30])
    with served(workspace, demo) as page:
        page.label(2)
        store.copy_to(older := tmp_path / "older.sqlite")
        page.label(2)
    with served(workspace, demo) as page:
        body = {"annotator": "anna", "answers": [page.right(*page.next())]}
        shutil.copy(older, store.path)
        assert page.send("POST", "answers", json=body).status_code == 503
        viraal(workspace, "restore")
        assert page.post("answers", **body)["n_labelled"] == 5


def test_a_store_of_the_first_release_opens_whole(workspace):
    old, data = RELEASED / "v1_project", workspace.root / "data"
    for name in ("pool", "labels"):
        shutil.copytree(old / name, data / "01_raw" / name, dirs_exist_ok=True)
    (data / "03_primary").mkdir()
    shutil.copyfile(old / "labels.sqlite", data / "03_primary/labels.sqlite")
    shutil.copyfile(old / "label_scheme.yml", workspace.root / SCHEME)
    with served(workspace) as page:
        shown = {(row["text"], row["intent"]) for row in page.labels().values()}
        before = {(row.text, row.intent) for row in read_corpus(old / "labels.jsonl")}
        assert before - shown == {("book a t", "book_table")}  # a row that was read half copied
        (question,) = page.next()
        assert page.answer(question | {"intent": "new"})["n_labelled"] == len(shown) + 1


def test_a_ledger_that_follows_is_the_one_read_anew(tmp_path):
    rng, store = random.Random(0), LabelStore(tmp_path / "labels.sqlite")
    scheme = Scheme(rename_intents={"a": "b"}, split_intents={"c": ["d", "e"]})
    store.create()
    ledger = Ledger(store, scheme)
    for step in range(80):
        row = labelled(rng.choice(["[one](x)", "one", "[two](y)", "three"]), rng.choice("abcd"))
        row = rng.choice([row, row, replace(row, slots=None), row.without_labels()])
        row = replace(row, id=rng.choice(["1", "1", "review0-" + "0" * 16]))
        said = Answer(row, rng.choice("AB"), PAGE, "label", now(), now(), receipt=str(step))
        standing = [each for each in ledger.on_page.values() if not each.is_undone]
        undone = rng.sample(standing, min(len(standing), rng.choice([0, 0, 1, 2])))
        added, _ = store.add_page_answers([said], [each.number for each in undone], None)
        ledger, anew = ledger.following(added, undone), Ledger(store, scheme)
        for part in ("history", "labels", "to_resort", "on_page", "state", "offered", "n_skipped"):
            assert getattr(ledger, part) == getattr(anew, part)


def test_the_command_trains_saves_logs_no_text_and_takes_its_training_with_it(workspace, demo):
    fill_pool(workspace, demo[:80])
    environment = os.environ | {"VIRAAL_TOKEN": TOKEN}
    server = workspace.start("viraal", "label", "--port", 0, "--no-browser", env=environment)
    try:
        url = re.search(rf"(http://127\.0\.0\.1:\d+)/\?token={TOKEN}", server.stdout.readline())
        page = Client(url[1], demo)
        page.label(35)
        page.get("search", q="Quirin")
        page.post("save")
        wait_until(lambda: page.get("status")["training"]["state"] != "running")
        training = page.get("status")["training"]
        assert (training["error"], training["n_labelled"]) == (None, 35)
        assert load_model(workspace.root / training["saved"]).about["n_labelled"] == 35
        assert page.get("progress")["curve"] and page.post("try", text=demo[0].text)["intent"]

        page.label(45)  # enough for a training to start by itself
        wait_until(lambda: len(psutil.Process(server.pid).children()) > 1)
        children = psutil.Process(server.pid).children()
    finally:
        server.send_signal(signal.SIGKILL)
    log = server.communicate(timeout=60)[0]  # it ends only when the children have let go of it
    assert children and TOKEN not in log and "Quirin" not in log
    assert not any(row.text in log for row in demo[:80])
    assert len(Ledger(desk_of(workspace.root).store, Scheme()).labels) == 80
