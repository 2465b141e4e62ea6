"""The label store: one append-only SQLite file. docs/labelling.md describes its tables."""

import json
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from viraal_pipeline.corpus.utterance import Span, Utterance
from viraal_pipeline.errors import InputError
from viraal_pipeline.labelling.records import Answer, Batch, Question, Round, now, row_id

FORMAT_VERSION = 1
_APPLICATION_ID = 0x56414C31
_TABLES = {
    "identity": "name TEXT NOT NULL",
    "answers": """number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, id TEXT NOT NULL,
        text TEXT NOT NULL, intent TEXT, slots TEXT, words TEXT, annotator TEXT,
        source TEXT NOT NULL, place TEXT NOT NULL, labelled_at TEXT, received_at TEXT NOT NULL""",
    "batches": """number INTEGER PRIMARY KEY, format TEXT NOT NULL, last_answer INTEGER NOT NULL,
        created_at TEXT NOT NULL""",
    "questions": """number INTEGER PRIMARY KEY, batch INTEGER NOT NULL, key TEXT NOT NULL,
        text TEXT NOT NULL, guessed_intent TEXT, guessed_slots TEXT, held_out INTEGER NOT NULL,
        annotator TEXT""",
    "given_up": "batch INTEGER PRIMARY KEY, created_at TEXT NOT NULL",
    "rounds": "number INTEGER PRIMARY KEY, state TEXT NOT NULL, created_at TEXT NOT NULL",
    "forgotten": "key TEXT PRIMARY KEY, created_at TEXT NOT NULL",
}
_WITH_TEXT = ("answers", "questions")


def is_store(path: Path) -> bool:
    """By the file's header, since a backup may have any name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and header[68:] == _APPLICATION_ID.to_bytes(4)


def connect(path: Path) -> sqlite3.Connection:
    """By its path, since SQLite refuses the URI of a file on a network share."""
    return sqlite3.connect(path.absolute(), timeout=60, isolation_level=None)


class LabelStore:
    """Each call is one transaction: after a kill or a full disk, all of it or none is there."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        """Does nothing to a store that exists."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction(write=True, may_be_new=True) as db:
            if _is_empty(db):
                _create_tables(db)

    @property
    def name(self) -> str:
        """Tells this store's Label Studio project from those of other workspaces."""
        return str(self._select("SELECT name FROM identity")[0]["name"])

    def answers(self) -> list[Answer]:
        return [_answer(row) for row in self._select("SELECT * FROM answers ORDER BY number")]

    def batches(self) -> list[Batch]:
        questions = defaultdict(list)
        for row in self._select("SELECT * FROM questions ORDER BY number"):
            slots = _load_slots(row["guessed_slots"])
            guess = Utterance(row_id(row["key"]), row["text"], row["guessed_intent"], slots)
            questions[row["batch"]].append(Question(guess, bool(row["held_out"]), row["annotator"]))
        rows = self._select(
            "SELECT number, format, last_answer, number IN (SELECT batch FROM given_up) "
            "FROM batches ORDER BY number"
        )
        return [
            Batch(number, format, last_answer, tuple(questions[number]), bool(given_up))
            for number, format, last_answer, given_up in rows
        ]

    def rounds(self) -> list[Round]:
        rows = self._select("SELECT number, state FROM rounds ORDER BY number")
        return [Round(*row) for row in rows]

    def forgotten(self) -> set[str]:
        return {key for (key,) in self._select("SELECT key FROM forgotten")}

    def progress(self) -> dict[str, int]:
        """Counts that only rise, whatever is forgotten. Every write raises one."""
        with self._transaction() as db:
            counts = {
                table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                for table in _TABLES.keys() - _WITH_TEXT
            }
            return counts | {"answers": 0} | dict(db.execute("SELECT * FROM sqlite_sequence"))

    def add_answers(self, answers: Iterable[Answer]) -> int:
        """Add those that say something new, in order, and count them."""
        with self._transaction(write=True) as db:
            forgotten = {key for (key,) in db.execute("SELECT key FROM forgotten")}
            stored = map(_answer, db.execute("SELECT * FROM answers ORDER BY number"))
            news = [each for each in _news(stored, list(answers)) if each.key not in forgotten]
            received_at = now()
            db.executemany(
                "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [(*_answer_cells(answer), received_at) for answer in news],
            )
        return len(news)

    def add_batch(self, batch: Batch) -> None:
        with self._transaction(write=True) as db:
            cells = (batch.number, batch.format, batch.last_answer, now())
            db.execute("INSERT INTO batches VALUES (?, ?, ?, ?)", cells)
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
                for table in _WITH_TEXT
            ]
            db.execute("COMMIT")
            db.execute("VACUUM")  # a page that was split earlier may still hold a copy
        return erased[0]

    def copy_to(self, path: Path) -> None:
        """A consistent copy, whatever is being written meanwhile."""
        with self._transaction() as db, closing(connect(path)) as copy:
            db.backup(copy)

    def _select(self, query: str) -> list[sqlite3.Row]:
        with self._transaction() as db:
            return db.execute(query).fetchall()

    @contextmanager
    def _transaction(
        self, write: bool = False, may_be_new: bool = False
    ) -> Iterator[sqlite3.Connection]:
        if not (may_be_new or self.path.exists()):
            raise InputError(f"{self.path}: there is no label store")
        try:
            with closing(connect(self.path)) as db, db:
                db.row_factory = sqlite3.Row
                db.execute("PRAGMA secure_delete = ON")
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if not (may_be_new and _is_empty(db)):
                    self._check_format(db)
                yield db
        except sqlite3.Error as error:
            raise InputError(f"{self.path}: {error}. The store is as it was") from error

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{self.path}: is not a VirAAL label store")
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise InputError(f"{self.path}: saved by a later release of VirAAL; upgrade to open it")


def _news(stored: Iterable[Answer], arriving: list[Answer]) -> Iterator[Answer]:
    """What was never said, or what a file says again after having said otherwise.

    So an old copy of a sheet, under any name, cannot undo a later correction.
    """

    def topic(answer: Answer) -> tuple[Any, ...]:
        return answer.key, answer.annotator, answer.review

    def opinion(answer: Answer) -> tuple[Any, ...]:
        return answer.utterance.intent, answer.utterance.slots

    said = set()
    last_said = {}

    def note(answer: Answer) -> None:
        said.add((topic(answer), opinion(answer)))
        last_said[answer.source, topic(answer)] = opinion(answer)

    for answer in stored:
        note(answer)
    final = {(answer.source, topic(answer)): answer for answer in arriving}
    for answer in arriving:
        where, says = (answer.source, topic(answer)), opinion(answer)
        is_reversal = final[where] is answer and last_said.get(where, says) != says
        if is_reversal or (topic(answer), says) not in said:
            note(answer)
            yield answer


def _is_empty(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _create_tables(db: sqlite3.Connection) -> None:
    refuse = "BEGIN SELECT RAISE(ABORT, 'the label store is append-only'); END"
    for table, columns in _TABLES.items():
        unless = "WHEN old.key NOT IN (SELECT key FROM forgotten)" if table in _WITH_TEXT else ""
        db.execute(f"CREATE TABLE {table} ({columns})")
        db.execute(f"CREATE TRIGGER no_update_{table} BEFORE UPDATE ON {table} {refuse}")
        db.execute(f"CREATE TRIGGER no_delete_{table} BEFORE DELETE ON {table} {unless} {refuse}")
    db.execute("INSERT INTO identity VALUES (?)", [uuid.uuid4().hex[:8]])
    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _label_cells(utterance: Utterance) -> tuple[str | None, ...]:
    slots = None if utterance.slots is None else json.dumps(list(map(asdict, utterance.slots)))
    return utterance.text, utterance.intent, slots


def _answer_cells(answer: Answer) -> tuple[str | None, ...]:
    utterance = answer.utterance
    words = None if utterance.tokens is None else json.dumps(utterance.tokens)
    origin = answer.annotator, answer.source, answer.place, answer.labelled_at
    return answer.key, utterance.id, *_label_cells(utterance), words, *origin


def _answer(row: sqlite3.Row) -> Answer:
    words = row["words"] and tuple((start, end) for start, end in json.loads(row["words"]))
    utterance = Utterance(row["id"], row["text"], row["intent"], _load_slots(row["slots"]), words)
    origin = ("annotator", "source", "place", "labelled_at", "received_at", "number")
    return Answer(utterance, **{column: row[column] for column in origin})


def _load_slots(cell: str | None) -> tuple[Span, ...] | None:
    return None if cell is None else tuple(Span(**slot) for slot in json.loads(cell))
