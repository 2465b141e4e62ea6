"""The label store's tables, and how each format follows from the last."""

import sqlite3
import uuid

FORMAT_VERSION = 3
APPLICATION_ID = 0x56414C31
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
# What format 2 adds. In older rows the columns stay NULL.
_ADDED_COLUMNS = {
    "answers": ("withdraws INTEGER", "effect TEXT", "agrees_with INTEGER", "may_be_cut INTEGER"),
    "batches": ("offers_slots INTEGER",),
}
_ADDED_TABLES = {  # by the format that adds them
    2: {
        "cut": "answer INTEGER PRIMARY KEY, created_at TEXT NOT NULL",
        "moves": """number INTEGER PRIMARY KEY, old TEXT NOT NULL, new TEXT NOT NULL,
        last_answer INTEGER NOT NULL""",
        "renamings": "number INTEGER PRIMARY KEY, scheme TEXT NOT NULL, created_at TEXT NOT NULL",
    },
    3: {
        "page_answers": """answer INTEGER PRIMARY KEY, receipt TEXT NOT NULL,
        held_out INTEGER NOT NULL""",
        "undone": "answer INTEGER PRIMARY KEY, created_at TEXT NOT NULL",
    },
}
WITH_TEXT = ("answers", "questions")
_FORGOTTEN = "old.key IN (SELECT key FROM forgotten)"


def is_empty(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def tables(db: sqlite3.Connection) -> set[str]:
    return set(_TABLES).union(*(_ADDED_TABLES[each] for each in range(2, version(db) + 1)))


def create(db: sqlite3.Connection) -> None:
    """By way of format 1, so that a new store and an upgraded one cannot differ."""
    for table, columns in _TABLES.items():
        _create_table(db, table, columns)
    db.execute("INSERT INTO identity VALUES (?)", [uuid.uuid4().hex[:8]])
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute("PRAGMA user_version = 1")
    upgrade(db)


def upgrade(db: sqlite3.Connection) -> bool:
    """Whether it was of format 1. It only adds: no row changes."""
    before = version(db)
    for later in range(before + 1, FORMAT_VERSION + 1):
        for table, columns in _ADDED_TABLES[later].items():
            _create_table(db, table, columns)
        db.execute(f"PRAGMA user_version = {later}")
    if before > 1:
        return False
    for table, added in _ADDED_COLUMNS.items():
        for column in added:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    db.execute("DROP TRIGGER no_delete_answers")
    _refuse(db, "delete", "answers", f"{_FORGOTTEN} OR old.number IN (SELECT answer FROM cut)")
    return True


def _create_table(db: sqlite3.Connection, table: str, columns: str) -> None:
    db.execute(f"CREATE TABLE {table} ({columns})")
    _refuse(db, "update", table)
    _refuse(db, "delete", table, _FORGOTTEN if table in WITH_TEXT else "0")


def _refuse(db: sqlite3.Connection, action: str, table: str, unless: str = "0") -> None:
    db.execute(
        f"CREATE TRIGGER no_{action}_{table} BEFORE {action} ON {table} WHEN NOT ({unless}) "
        "BEGIN SELECT RAISE(ABORT, 'the label store is append-only'); END"
    )
