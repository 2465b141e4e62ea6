"""Each write of the store, killed before each of its statements."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tests.kills import after_each_kill
from tests.labelling.desks import answer
from tests.support import RELEASED, labelled
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.records import Batch, Question, Round, text_key

LONG = [letter * 4000 for letter in "上海北京"]  # more pages than SQLite is left to keep in memory
BATCH = Batch(11, "csv", 0, tuple(Question(labelled(text), held_out=True) for text in LONG))
WRITES = {
    "create": lambda store: store.create(),
    "upgrade": lambda store: store.add_answers(map(answer, LONG)),
    "add_answers": lambda store: store.add_answers(answer(f"{text}!") for text in LONG),
    "add_batch": lambda store: store.add_batch(replace(BATCH, number=13)),
    "give_up": lambda store: store.give_up([11, 12]),
    "add_round": lambda store: store.add_round(Round(9, "state")),
    "forget": lambda store: store.forget([text_key(text) for text in LONG[:2]]),
}


def state(path):
    """Its version, tables and triggers, and the number of rows in each table."""
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        schema = db.execute("SELECT type, name, sql FROM sqlite_master ORDER BY 2").fetchall()
        tables = [name for kind, name, _ in schema if kind == "table"]
        counts = [db.execute(f"SELECT count(*) FROM {table}").fetchone() for table in tables]
        return db.execute("PRAGMA user_version").fetchone(), *schema, *counts


def check_all_or_nothing(folder, name, leave_out=()):
    """Returns whether a kill left part of the write in the file, for SQLite to take back."""
    store = LabelStore(folder / "primary/labels.sqlite")
    store.path.parent.mkdir()
    if name == "upgrade":
        shutil.copy(RELEASED / "v1/labels.sqlite", store.path)
    elif name != "create":
        store.create()
        store.add_answers(map(answer, LONG))
        for number in (11, 12):
            store.add_batch(replace(BATCH, number=number))
    whole = LabelStore(folder / "whole.sqlite")
    before, content = state(store.path), store.path.read_bytes()
    shutil.copy(store.path, whole.path)
    WRITES[name](whole)
    after, seen, was_cut = state(whole.path), set(), False

    every = 4 if name == "create" else 1  # dozens of like statements
    for step in after_each_kill(store.path.parent, lambda: WRITES[name](store), every, leave_out):
        has_changed = store.path.read_bytes() != content
        seen.add(left := state(store.path))
        assert left in (before, after), f"half done at step {step}"
        was_cut |= has_changed and left == before
    assert len(seen) == 2
    return was_cut


@pytest.mark.parametrize("name", WRITES)
def test_a_kill_at_any_point_leaves_all_of_a_write_or_none(tmp_path, name):
    was_cut = check_all_or_nothing(tmp_path, name)

    assert was_cut or name in ("give_up", "add_round")  # they fit in a page


@pytest.mark.parametrize("name", [name for name in WRITES if name != "add_round"])  # one statement
def test_that_check_fails_once_the_transaction_is_taken_out(tmp_path, name):
    with pytest.raises(AssertionError, match="half done"):
        check_all_or_nothing(tmp_path, name, leave_out=("BEGIN", "COMMIT"))
