"""The label store: one append-only SQLite file. docs/labelling.md describes its tables."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from viraal_pipeline.basics.errors import FromLaterRelease, InputError
from viraal_pipeline.corpus.utterance import Span, Utterance
from viraal_pipeline.labelling.store import tables as store_format
from viraal_pipeline.labelling.store.news import find_news
from viraal_pipeline.labelling.store.records import (
    Answer,
    Batch,
    Question,
    Round,
    can_be_cut,
    now,
    parse_row_id,
    row_id,
)
from viraal_pipeline.labelling.store.scheme import Scheme

Stamp = tuple[str, dict[str, int]]  # a store's name and progress, which any write changes


class StoreFailure(InputError):
    """No fault of what was to be read or written, so it may work later."""

    is_full = False


def is_store(path: Path) -> bool:
    """By the file's header, since a backup may have any name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    is_ours = header[68:] == store_format.APPLICATION_ID.to_bytes(4)
    return header.startswith(b"SQLite format 3\0") and is_ours


def connect(path: Path) -> sqlite3.Connection:
    """By its path, since SQLite refuses the URI of a file on a network share."""
    return sqlite3.connect(path.absolute(), timeout=60, isolation_level=None)


class LabelStore:
    """Each call is one transaction: after a kill or a full disk, all of it or none is there."""

    def __init__(self, path: Path, within: sqlite3.Connection | None = None) -> None:
        self.path, self._within = path, within

    @contextmanager
    def at_one_moment(self) -> Iterator["LabelStore"]:
        """For several reads that no write may come between."""
        with self._transaction() as db:
            yield LabelStore(self.path, db)

    def create(self) -> None:
        """Does nothing to a store that exists."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction(write=True, may_be_new=True) as db:
            if store_format.is_empty(db):
                store_format.create(db)

    @property
    def name(self) -> str:
        """Tells this store's Label Studio project from those of other workspaces."""
        return str(self._rows("identity")[0]["name"])

    def answers(self) -> list[Answer]:
        """In order of arrival, each under its file's present name."""
        with self.at_one_moment() as still:
            rows, moves = list(map(dict, still._rows("answers"))), still._rows("moves")
            on_page = {number: cells for number, *cells in still._rows("page_answers")}
            cut, undone = still._keys("cut"), still._keys("undone")
        last_to_arrive = {(row["source"], row["received_at"]): row["number"] for row in rows}
        answers = []
        for row in rows:
            words = row["words"] and tuple((start, end) for start, end in json.loads(row["words"]))
            slots = _load_slots(row["slots"])
            said = Utterance(row["id"], row["text"], row["intent"], slots, words)
            if row.get("effect") is None:  # format 1, where a skip in a review withdrew the label
                is_last = last_to_arrive[row["source"], row["received_at"]] == row["number"]
                is_unsure = is_last and can_be_cut(row["source"]) and not row["labelled_at"]
                row |= {
                    "withdraws": not said.is_labelled and parse_row_id(said.id)[1],
                    "effect": "counts",
                    "agrees_with": None,
                    "may_be_cut": None if is_unsure else False,
                }
            for _, old, new, last_answer in moves:
                if row["source"] == old and row["number"] <= last_answer:
                    row["source"] = new
            origin = ("annotator", "source", "place", "labelled_at", "received_at", "number")
            receipt, held_out = on_page.get(row["number"], (None, False))
            answers.append(
                Answer(
                    said,
                    **{column: row[column] for column in (*origin, "effect", "agrees_with")},
                    withdraws=bool(row["withdraws"]),
                    may_be_cut=None if row["may_be_cut"] is None else bool(row["may_be_cut"]),
                    is_cut=row["number"] in cut,
                    receipt=receipt,
                    held_out=bool(held_out),
                    is_undone=row["number"] in undone,
                )
            )
        return answers

    def renamings(self) -> Scheme | None:
        """Those of the last run. Format 1 did not record them."""
        rows = self._rows("renamings")
        return Scheme.model_validate_json(rows[-1]["scheme"]) if rows else None

    def batches(self) -> list[Batch]:
        questions = defaultdict(list)
        for row in self._rows("questions"):
            slots = _load_slots(row["guessed_slots"])
            guess = Utterance(row_id(row["key"]), row["text"], row["guessed_intent"], slots)
            questions[row["batch"]].append(Question(guess, bool(row["held_out"]), row["annotator"]))
        given_up = self._keys("given_up")
        return [
            Batch(
                *(row["number"], row["format"], row["last_answer"]),
                tuple(questions[row["number"]]),
                row["number"] in given_up,
                bool(dict(row).get("offers_slots")),
            )
            for row in self._rows("batches")
        ]

    def rounds(self) -> list[Round]:
        return [Round(row["number"], row["state"]) for row in self._rows("rounds")]

    def forgotten(self) -> set[str]:
        return self._keys("forgotten")

    def progress(self) -> dict[str, int]:
        """Counts that only rise, whatever is forgotten. Every write raises one."""
        with self._transaction() as db:
            counts = {
                table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                for table in store_format.tables(db).difference(store_format.WITH_TEXT)
            }
            return counts | {"answers": _last_number(db)}

    def stamp(self) -> Stamp:
        with self.at_one_moment() as still:
            return still.name, still.progress()

    def add_answers(
        self,
        answers: Iterable[Answer],
        saved_at: Mapping[str, datetime] | None = None,
        scheme: Scheme | None = None,
        left_open: Mapping[str, Collection[str]] | None = None,
    ) -> int:
        """Hear all that the files say now, and count the answers that are new.

        `saved_at` has the time of every file at hand. Format 1 is upgraded here and no sooner,
        since only the files show which of their rows it passed over.
        """
        with self._transaction(write=True) as db:
            is_upgrade, still = store_format.upgrade(db), LabelStore(self.path, db)
            forgotten, last, time = still.forgotten(), _last_number(db), now()
            wanted = (answer for answer in answers if answer.key not in forgotten)
            arriving = [
                replace(answer, number=number, received_at=time)
                for number, answer in enumerate(wanted, last + 1)
            ]
            files = saved_at or {}, left_open or {}
            news = find_news(still.answers(), arriving, *files, scheme or Scheme(), is_upgrade)
            moves = [(old, new, last) for old, new in news.moves.items()]
            db.executemany("INSERT INTO moves VALUES (NULL, ?, ?, ?)", moves)
            db.executemany("INSERT INTO cut VALUES (?, ?)", [(n, time) for n in news.cut])
            still._insert(news.answers, scheme)
        return news.n_new

    def add_page_answers(
        self, answers: Sequence[Answer], undone: Collection[int], scheme: Scheme | None
    ) -> tuple[list[Answer], Stamp]:
        """Returns them with their numbers, and the new `stamp`. No earlier answer is read."""
        with self._transaction(write=True) as db:
            store_format.upgrade(db)
            numbered = [replace(a, number=n) for n, a in enumerate(answers, _last_number(db) + 1)]
            (still := LabelStore(self.path, db))._insert(numbered, scheme)
            db.executemany(
                "INSERT INTO page_answers VALUES (?, ?, ?)",
                [(each.number, each.receipt, each.held_out) for each in numbered],
            )
            undone = [*undone, *(each.number for each in numbered if each.is_undone)]
            db.executemany("INSERT INTO undone VALUES (?, ?)", [(n, now()) for n in undone])
            return numbered, still.stamp()

    def add_batch(self, batch: Batch) -> None:
        with self._transaction(write=True) as db:
            store_format.upgrade(db)
            cells = (batch.number, batch.format, batch.last_answer, now(), batch.offers_slots)
            db.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?)", cells)
            db.executemany(
                "INSERT INTO questions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                [
                    (batch.number, q.key, *_label_cells(q.utterance), q.held_out, q.annotator)
                    for q in batch.questions
                ],
            )

    def give_up(self, batches: Iterable[int]) -> None:
        with self._transaction(write=True) as db:
            db.executemany("INSERT INTO given_up VALUES (?, ?)", [(n, now()) for n in batches])

    def add_round(self, round_: Round) -> None:
        with self._transaction(write=True) as db:
            db.execute("INSERT INTO rounds VALUES (?, ?, ?)", (round_.number, round_.state, now()))

    def forget(self, keys: Collection[str]) -> int:
        """Erase these texts, keep only their hashes, and count the answers that went."""
        with self._transaction(write=True) as db:
            db.executemany(
                "INSERT OR IGNORE INTO forgotten VALUES (?, ?)", [(key, now()) for key in keys]
            )
            erased = [
                db.execute(f"DELETE FROM {table} WHERE key IN (SELECT key FROM forgotten)").rowcount
                for table in store_format.WITH_TEXT
            ]
            if store_format.version(db) > 1:  # a cut row may hold the start of one of them
                db.execute("DELETE FROM answers WHERE number IN (SELECT answer FROM cut)")
            db.execute("COMMIT")
            db.execute("VACUUM")  # a page that was split earlier may still hold a copy
        return erased[0]

    def copy_to(self, path: Path) -> None:
        """A consistent copy, whatever is being written meanwhile."""
        with self._transaction() as db, closing(connect(path)) as copy:
            db.backup(copy)

    def _rows(self, table: str) -> list[sqlite3.Row]:
        """By their first column. A table that came with a later format has none."""
        with self._transaction() as db:
            is_there = table in store_format.tables(db)
            return db.execute(f"SELECT * FROM {table} ORDER BY 1").fetchall() if is_there else []

    def _keys(self, table: str) -> set[Any]:
        return {row[0] for row in self._rows(table)}

    def _insert(self, answers: Iterable[Answer], scheme: Scheme | None) -> None:
        """And the scheme's renamings, if they have changed."""
        with self._transaction(write=True) as db:
            marks = ", ".join("?" * 16)
            db.executemany(f"INSERT INTO answers VALUES ({marks})", map(_answer_cells, answers))
            if scheme and (renamings := scheme.without_descriptions()) != self.renamings():
                cells = renamings.model_dump_json(exclude_defaults=True), now()
                db.execute("INSERT INTO renamings VALUES (NULL, ?, ?)", cells)

    @contextmanager
    def _transaction(
        self, write: bool = False, may_be_new: bool = False
    ) -> Iterator[sqlite3.Connection]:
        if self._within:
            yield self._within
            return
        if not (may_be_new or self.path.exists()):
            raise StoreFailure(f"{self.path}: there is no label store")
        try:
            with closing(connect(self.path)) as db, db:
                db.row_factory = sqlite3.Row
                db.execute("PRAGMA secure_delete = ON")
                db.execute("PRAGMA synchronous = EXTRA")  # or a power cut could undo a commit
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if not (may_be_new and store_format.is_empty(db)):
                    self._check_format(db)
                yield db
        except sqlite3.Error as error:
            failure = StoreFailure(f"{self.path}: {error}. The store is as it was")
            failure.is_full = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL
            raise failure from error

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != store_format.APPLICATION_ID:
            raise InputError(f"{self.path}: is not a VirAAL label store")
        if store_format.version(db) > store_format.FORMAT_VERSION:
            raise FromLaterRelease(self.path)


def _last_number(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT total(seq) FROM sqlite_sequence").fetchone()[0])


def _label_cells(utterance: Utterance) -> tuple[str | None, ...]:
    slots = None if utterance.slots is None else json.dumps(list(map(asdict, utterance.slots)))
    return utterance.text, utterance.intent, slots


def _answer_cells(answer: Answer) -> tuple[str | int | None, ...]:
    utterance = answer.utterance
    words = None if utterance.tokens is None else json.dumps(utterance.tokens)
    return (
        *(answer.number, answer.key, utterance.id, *_label_cells(utterance), words),
        *(answer.annotator, answer.source, answer.place, answer.labelled_at, answer.received_at),
        *(answer.withdraws, answer.effect, answer.agrees_with, answer.may_be_cut),
    )


def _load_slots(cell: str | None) -> tuple[Span, ...] | None:
    return None if cell is None else tuple(Span(**slot) for slot in json.loads(cell))
