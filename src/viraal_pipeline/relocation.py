"""Points MLflow's records at a workspace's new place, after it is moved or copied."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

# MLflow stores absolute paths in these columns, and has no call that changes them.
_PATHS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]
_OURS = "SELECT artifact_location FROM experiments WHERE name LIKE 'viraal-%'"


def follow_move(project: Path) -> None:
    database, here = project / "mlflow.db", (project / "mlruns").as_uri()
    if not database.is_file():
        return
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        try:
            places = {place for (place,) in db.execute(_OURS)}
        except sqlite3.DatabaseError:  # still being made; or damaged, which MLflow will say
            return
        for old in places - {here}:
            if not re.fullmatch("file:.*/mlruns", old):  # not a place that we chose
                continue
            for table, column in _PATHS:
                db.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column} || '/', :old || '/') = 1",
                    {"here": here, "old": old},
                )
