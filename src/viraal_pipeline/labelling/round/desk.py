"""The files that a round reads and adds to as it goes, and the lock that keeps a second one out."""

import logging
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from viraal_pipeline.basics.access import Access, make_folder
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.snapshots import Mark, Snapshots
from viraal_pipeline.models.versions import has_whole_model

logger = logging.getLogger(__name__)


@dataclass
class Desk:
    store: LabelStore
    round_models: Path
    model: Path
    to_label: Path
    to_review: Path
    _is_open = False

    def lock(self) -> None:
        """The system lets go of the lock if the process is killed."""
        make_folder(self.store.path.parent)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{self.store.path}: another run is using it; try again after"
            ) from None
        for path in (self.store.path, Path(self._lock.lock_file)):
            Access.inside(path.parent).apply(path)

    def open(self) -> None:
        """Refuses any store but the one that the earlier rounds used."""
        if self._is_open:
            return
        self.lock()
        try:
            if self._lacks_store and not self._has_history:
                with atomic_path(self.store.path.resolve()) as draft:
                    LabelStore(draft).create()
            if fault := self.fault():
                raise InputError(f"{fault}.\n{self._remedy()}")
            if missed := self.snapshots.forgotten() - self.store.forgotten():
                self.snapshots.forget(missed)
        except BaseException:
            self.close()
            raise
        self._is_open = True
        self._take_snapshot()  # of what a killed run or an earlier release wrote

    def close(self) -> None:
        try:
            if self._is_open:
                self._take_snapshot()
        finally:
            self._is_open = False
            self._lock.release(force=True)

    def fault(self) -> str | None:
        """Why rounds cannot go on with this store."""
        path, marks = self.store.path, self.snapshots.marks()
        if self._lacks_store:
            return f"{path}: is {'empty' if path.exists() else 'missing'}, though rounds have run"
        try:
            mark = Mark.of(self.store)
        except InputError as error:
            return error.message
        if any(mark.name != seen.name for seen in marks):
            return f"{path}: is another store than the one that the earlier rounds used"
        if any(map(mark.is_behind, marks)):
            return f"{path}: lacks work that the earlier rounds stored, as an older copy would"
        if mark.is_blank and not marks and self._has_history:
            return f"{path}: is empty, though rounds have run"
        return None

    @cached_property
    def snapshots(self) -> Snapshots:
        return Snapshots(self.store, elsewhere=self.round_models)

    def round_model(self, number: int) -> Path:
        return self.round_models / f"round_{number:03}.safetensors"

    @property
    def has_model(self) -> bool:
        return has_whole_model(self.model)

    @property
    def _lacks_store(self) -> bool:
        return not (self.store.path.exists() and self.store.path.stat().st_size)

    @property
    def _has_history(self) -> bool:
        """The first release left no mark and no snapshot, only what its rounds made."""
        made = [
            *self.round_models.glob("round_*.safetensors"),
            *self.model.glob("*/[!.]*/model.json"),
            *self.to_label.glob("batch_[0-9]*"),
        ]
        return bool(made or self.snapshots.marks() or self.snapshots.paths())

    def _remedy(self) -> str:
        from_backup = "`viraal restore FILE` goes on from a backup of yours"
        if newest := self.snapshots.newest_whole():
            return f"`viraal restore` brings back {os.path.relpath(newest)}; {from_backup}."
        return f"There is no snapshot. {from_backup}, and `viraal restore --afresh` from nothing."

    def _take_snapshot(self) -> None:
        try:
            if not self.fault():
                self.snapshots.take(Mark.of(self.store))
        except (InputError, OSError) as error:  # the store itself is none the worse
            logger.warning("No snapshot of the label store was taken: %s", error)

    @cached_property
    def _lock(self) -> BaseFileLock:
        return FileLock(self.store.path.with_suffix(".lock"), thread_local=False)
