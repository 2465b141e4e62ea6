"""Copies of the label store, and the mark by which a workspace knows its own store again."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from viraal_pipeline.basics.errors import FromLaterRelease, InputError
from viraal_pipeline.basics.files import atomic_path, clear_partials, write_whole
from viraal_pipeline.labelling.store.database import LabelStore, connect

FORMAT_VERSION = 1
N_KEPT = 5


@dataclass(frozen=True)
class Mark:
    """Which store it is, and how far it has come. Holds no text."""

    name: str
    progress: dict[str, int]
    n_answers: int  # those that it holds, where `progress` counts those that it ever took
    forgotten: list[str]
    format_version: int = FORMAT_VERSION

    @classmethod
    def of(cls, store: LabelStore) -> "Mark":
        """Raises InputError unless all of the store can be read."""
        counts = store.progress()
        with suppress(sqlite3.DatabaseError), closing(connect(store.path)) as db:
            if db.execute("PRAGMA quick_check").fetchone() == ("ok",):
                del counts["forgotten"], counts["identity"]
                (n_answers,) = db.execute("SELECT count(*) FROM answers").fetchone()
                return cls(store.name, counts, n_answers, sorted(store.forgotten()))
        raise InputError(f"{store.path}: is damaged")

    @property
    def is_blank(self) -> bool:
        return not (any(self.progress.values()) or self.forgotten)

    def is_behind(self, other: "Mark") -> bool:
        has_lost = self.n_answers < other.n_answers and {*self.forgotten} <= {*other.forgotten}
        return has_lost or any(self.progress.get(name, 0) < n for name, n in other.progress.items())


class Snapshots:
    """Call only under the store's lock."""

    def __init__(self, store: LabelStore, elsewhere: Path) -> None:
        """A second mark lies `elsewhere`, to outlast the loss of the store's whole folder."""
        self.store, self.folder = store, store.path.with_suffix(".snapshots")
        self._mark_paths = [folder / "store_mark.json" for folder in (self.folder, elsewhere)]

    def paths(self) -> list[Path]:
        """Newest first. They are numbered, since a clock can be wrong."""
        return sorted(self.folder.glob("[0-9]" * 6 + "_*.sqlite"), reverse=True)

    def newest_whole(self) -> Path | None:
        return next(filter(_mark_at, self.paths()), None)

    def marks(self) -> list[Mark]:
        marks = []
        for path in self._mark_paths:
            try:
                saved = json.loads(path.read_bytes())
            except (FileNotFoundError, ValueError):  # the other one will do, and mends this one
                continue
            if saved["format_version"] > FORMAT_VERSION:
                raise FromLaterRelease(path)
            marks.append(Mark(**saved))
        return marks

    def forgotten(self) -> set[str]:
        return {key for mark in self.marks() for key in mark.forgotten}

    def take(self, mark: Mark, even_if_blank: bool = False) -> None:
        """Does nothing if the store, whose `mark` this is, has not changed since the last one."""
        older, marks = self.paths(), self.marks()
        if mark.is_blank and not (marks or even_if_blank):
            return
        if not older or marks != [mark, mark]:
            number = int(older[0].name[:6]) + 1 if older else 1
            with atomic_path(self.folder / f"{number:06}_{_now()}.sqlite") as draft:
                self.store.copy_to(draft)
            self._save(mark)
            for path in older[N_KEPT - 1 :]:
                _delete(path)

    def forget(self, keys: Collection[str]) -> int:
        """Erase the texts from the store and its copies, and count the store's answers that went.

        The marks come first: from then on, no kill and no restore can bring a text back.
        """
        mark = Mark.of(self.store)
        forgotten = {*keys, *mark.forgotten, *self.forgotten()}
        self._save(replace(mark, n_answers=0, forgotten=sorted(forgotten)))
        n_erased = self.store.forget(forgotten)
        for folder in (self.store.path.parent, self.folder):
            clear_partials(folder)
        for path in sorted(self.folder.glob("*.sqlite")):
            try:
                LabelStore(path).forget(forgotten)
            except InputError:
                if path in self.paths():  # one that was set aside is the user's to judge
                    _delete(path)
        self._save(Mark.of(self.store))
        return n_erased

    def restore(self, source: Path | None) -> Path | None:
        """Put a copy of `source`, or an empty store, in place. Returns where the old file went."""
        target, aside = self.store.path.resolve(), None
        known = filter(None, map(_mark_at, [target, *self.folder.glob("*.sqlite")]))
        forgotten = self.forgotten().union(*(mark.forgotten for mark in known))
        with atomic_path(target) as draft:
            if source:
                Mark.of(LabelStore(source))
                LabelStore(source).copy_to(draft)
            else:
                LabelStore(draft).create()
            LabelStore(draft).forget(forgotten)
            has_content = target.exists() and target.stat().st_size
            if has_content and not (source and source.samefile(target)):
                write_whole(aside := self.folder / f"replaced_{_now()}.sqlite", target.read_bytes())
            _journal(target).unlink(missing_ok=True)  # SQLite would play it into the new file
        self.take(Mark.of(self.store), even_if_blank=True)
        if forgotten:
            self.forget(forgotten)
        return aside

    def _save(self, mark: Mark) -> None:
        for path in self._mark_paths:
            write_whole(path, json.dumps(asdict(mark), sort_keys=True))


def _mark_at(path: Path) -> Mark | None:
    with suppress(InputError):
        return Mark.of(LabelStore(path))
    return None


def _delete(store: Path) -> None:
    for path in (_journal(store), store):
        path.unlink(missing_ok=True)


def _journal(store: Path) -> Path:
    return store.with_name(f"{store.name}-journal")


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H.%M.%S.%fZ")
