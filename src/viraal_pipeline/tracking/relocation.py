"""Where a workspace keeps MLflow's records, and how they follow it when it is moved or copied."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath

OUR_EXPERIMENT = "viraal.experiment"  # a tag, since its name may be the user's
# MLflow stores absolute paths in these columns, and has no call that changes them.
_PATHS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]
_OURS = """
SELECT artifact_location FROM experiments WHERE name LIKE 'viraal-%'
OR experiment_id IN (SELECT experiment_id FROM experiment_tags WHERE key = ?)
"""


def database_uri(database: PurePath) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=database.as_posix()).render_as_string()


def artifacts_uri(project: PurePath) -> str:
    """MLflow refuses `file://server/share`, but takes a network share as `//server/share`."""
    uri = (project / "mlruns").as_uri()
    return uri if uri.startswith("file:///") else uri.removeprefix("file:")


def follow_move(project: Path) -> None:
    database, here = project / "mlflow.db", artifacts_uri(project)
    if not database.is_file():
        return
    with closing(sqlite3.connect(database, timeout=20)) as db, db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiment_tags'").fetchone():
            return  # MLflow has yet to fill it
        for old in {place for (place,) in db.execute(_OURS, [OUR_EXPERIMENT])} - {here}:
            if not re.fullmatch("(file:|//).*/mlruns", old):  # not a place that we chose
                continue
            for table, column in _PATHS:
                db.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column} || '/', :old || '/') = 1",
                    {"here": here, "old": old},
                )
