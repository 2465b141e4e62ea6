import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support import labelled
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store.database import LabelStore, is_store
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Answer, row_id, text_key
from viraal_pipeline.labelling.store.scheme import Scheme

TEXT = "👍🏽 to Zoe\u0308"
KEY = text_key(TEXT)


def said(intent, by=None, source="a.xlsx", id="1", at=None, annotated="👍🏽 to [Zoe\u0308](name)"):
    row = labelled(annotated, intent, id) if intent else Utterance(id, TEXT)
    return Answer(row, by, source, "row 2", at)


def standing(store):
    ledger = Ledger(store, Scheme())
    label = ledger.labels.get(KEY)
    return label and label.intent, [answer.utterance.intent for answer in ledger.conflict(KEY)]


def test_text_keys_never_change():
    assert text_key("  Fly to  ZOË ") == text_key("fly to zoe\u0308") == "3c5d96f87db8b9fc"


def test_it_keeps_what_who_when_and_from_where(store):
    answer = said("pay", "anna", at="2026-01-02T03:04:05+00:00")
    answer = replace(answer, utterance=replace(answer.utterance, tokens=((0, 2), (3, 10))))
    store.add_answers([answer])

    (stored,) = store.answers()

    assert replace(stored, number=0, received_at="") == answer
    assert stored.received_at.startswith("20")


def test_the_same_file_adds_nothing(store):
    file = [said("pay"), said("send"), said("pay")]
    assert store.add_answers(file) == 2
    before = store.path.read_bytes()

    assert store.add_answers(file) == 0
    assert store.path.read_bytes() == before


def test_a_file_that_contradicts_itself_is_a_conflict_until_it_stops(store):
    store.add_answers([said("pay")])
    store.add_answers([said("pay"), said("send")])
    assert standing(store) == ("send", ["pay", "send"])

    store.add_answers([said("pay")])
    assert standing(store) == ("pay", [])


def test_an_answer_with_a_time_of_its_own_may_change_back(store):
    answers = [
        said(intent, "anna", "Label Studio", at=f"2026-01-0{day}T00:00:00+00:00")
        for day, intent in enumerate(["pay", "send", "pay"], 1)
    ]
    for answer in answers:
        assert store.add_answers([answer]) == 1
        assert standing(store) == (answer.utterance.intent, [])

    assert store.add_answers([replace(answers[1], source="old export.json")]) == 0
    assert standing(store) == ("pay", [])


def test_two_people_are_both_kept_and_the_newest_counts(store):
    store.add_answers([said("pay", "anna"), said("send", "ben", "b.xlsx")])
    assert standing(store) == ("send", ["pay", "send"])


def test_a_conflict_may_lie_in_the_slots_alone(store):
    store.add_answers([said("pay", "anna"), said("pay", "ben", annotated=TEXT)])
    assert standing(store) == ("pay", ["pay", "pay"])


def test_a_review_settles_a_conflict_and_old_files_cannot_undo_it(store):
    old = [said("pay"), said("send", source="b.xlsx")]
    store.add_answers(old)

    store.add_answers([*old, said("pay", source="review.xlsx", id=row_id(KEY, review=1))])
    store.add_answers([*old, said("send", source="b (copy).xlsx")])

    assert standing(store) == ("pay", [])


def test_an_old_export_does_not_outrank_a_newer_label(store):
    store.add_answers([said("pay", "anna")])
    store.add_answers([said("send", "ben", "old.json", at="2020-01-01T00:00:00+00:00")])
    assert standing(store)[0] == "pay"


def test_a_skip_withdraws_ones_own_label_only(store):
    store.add_answers([said("pay", "anna")])
    store.add_answers([said(None, "ben", "b.xlsx")])
    assert standing(store)[0] == "pay"

    store.add_answers([said(None, "anna")])
    assert standing(store)[0] is None


def test_an_intent_alone_leaves_the_earlier_slots(store):
    store.add_answers([said("pay")])
    store.add_answers([Answer(Utterance("1", TEXT.upper(), "send"), None, "a.xlsx", "row 2")])

    label = Ledger(store, Scheme()).labels[KEY]

    assert (label.text, label.intent, label.slots) == (TEXT, "send", said("pay").utterance.slots)
    assert standing(store) == ("send", [])


@pytest.mark.parametrize("statement", ["UPDATE answers SET intent = 'x'", "DELETE FROM answers"])
def test_it_is_append_only(store, statement):
    store.add_answers([said("pay")])
    with closing(sqlite3.connect(store.path)) as db, pytest.raises(sqlite3.Error, match="append"):
        db.execute(statement)


def test_a_later_format_or_another_file_is_refused_untouched(store, tmp_path):
    with closing(sqlite3.connect(store.path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (3,)
        db.execute("PRAGMA user_version = 4")
    other = tmp_path / "other.sqlite"
    other.write_text("not a database, " * 50)

    with pytest.raises(InputError, match="later release"):
        store.create()
    with pytest.raises(InputError, match=r"other\.sqlite: file is not a database"):
        LabelStore(other).create()
    assert other.read_text() == "not a database, " * 50


WRITER = """
import sys
from pathlib import Path
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store.records import Answer
from viraal_pipeline.labelling.store.database import LabelStore

store, n_files, n_rows = LabelStore(Path(sys.argv[1])), int(sys.argv[2]), int(sys.argv[3])
store.create()
for file in range(n_files):
    rows = (Utterance("1", f"text {file} {row} " + "x" * 300, "a") for row in range(n_rows))
    store.add_answers(Answer(row, None, f"{file}.csv", "row 1") for row in rows)
"""


def start_writer(store, n_files, n_rows, **options):
    command = [sys.executable, "-c", WRITER, str(store.path), str(n_files), str(n_rows)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def is_sound(store):
    with closing(sqlite3.connect(store.path)) as db:
        return db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_full_disk_loses_nothing(store):
    store.add_answers([said("pay")])
    room = store.path.stat().st_size + 50_000

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    error = start_writer(store, 1, 2000, preexec_fn=fill_disk).communicate()[1]

    assert "labels.sqlite" in error and "The store is as it was" in error
    assert len(store.answers()) == 1 and is_sound(store)


def test_two_writers_at_once_store_each_answer_once(tmp_path):
    store = LabelStore(tmp_path / "new.sqlite")
    writers = [start_writer(store, 10, 50) for _ in range(2)]

    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert len(store.answers()) == 500 and is_sound(store)


@pytest.mark.parametrize("folder", ["b%20c", "q?x", "a[1]", "n#1", "file:x"])
def test_it_opens_by_its_plain_path_and_names_its_options(tmp_path, monkeypatch, folder):
    """A URI would name the server of a UNC path, which SQLite refuses."""
    calls, connect = [], sqlite3.connect
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: calls.append(a) or connect(*a, **k))
    store = LabelStore(Path(folder, "labels.sqlite"))

    store.create()
    store.add_answers([said("pay")])

    assert standing(store)[0] == "pay"
    assert set(calls) == {(tmp_path / folder / "labels.sqlite",)}


def test_progress_never_falls(store):
    empty = store.progress()
    store.add_answers([said("pay")])
    store.forget([KEY])

    assert store.progress() == empty | {"answers": 1, "forgotten": 1}


def test_a_copy_is_a_store_under_any_name_and_reading_makes_none(store, tmp_path):
    store.add_answers([said("pay")])
    copy = LabelStore(tmp_path / "monday.bak")
    with pytest.raises(InputError, match="there is no label store"):
        copy.answers()
    assert not is_store(copy.path)

    store.copy_to(copy.path)

    assert is_store(copy.path) and copy.answers() == store.answers()
