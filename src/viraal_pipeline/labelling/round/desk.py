"""The files that rounds read and add to, and their locks, which a kill lets go of."""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from viraal_pipeline.basics.access import Access, make_folder
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.snapshots import Mark, Snapshots

logger = logging.getLogger(__name__)

_PATIENCE = 120  # seconds


class Busy(InputError):
    """Another process or thread holds the lock."""


@dataclass
class Desk:
    """One for each run or thread."""

    store: LabelStore
    round_models: Path
    model: Path
    to_label: Path
    to_review: Path
    has_claim: bool = field(default=False, init=False)
    until_closed: ExitStack = field(default_factory=ExitStack, init=False)
    _is_open = False

    def open(self) -> None:
        """Refuses any store but the one that the earlier rounds used."""
        if self._is_open:
            return
        with self.writing():
            if self._lacks_store and not self._has_history:
                with atomic_path(self.store.path.resolve()) as draft:
                    LabelStore(draft).create()
            if fault := self.fault():
                raise InputError(f"{fault}.\n{self._remedy()}")
            if missed := self.snapshots.forgotten() - self.store.forgotten():
                self.snapshots.forget(missed)
            self._take_snapshot()  # of what a killed run or an earlier release wrote
        self._is_open = True

    def claim(self, patience: float = 0) -> None:
        """The sole right to train, until `close`. It keeps nobody from the store."""
        self.until_closed.enter_context(self.claimed(patience))
        self.has_claim = True

    def claimed(self, patience: float = 0) -> AbstractContextManager[None]:
        """The same for a moment, to keep a training that went on without it."""
        return nullcontext() if self.has_claim else self._locked(".round.lock", patience)

    def serving(self) -> AbstractContextManager[None]:
        """The sole right to serve the page, whose open questions no other process knows."""
        return self._locked(".page.lock", patience=3)

    @contextmanager
    def writing(self, made_from: Ledger | None = None) -> Iterator[None]:
        """The store's lock, for a moment: no `forget` comes between the check and the write."""
        with self._locked(".lock", _PATIENCE):
            if made_from:
                self.check_none_forgotten(made_from)
            yield

    def check_none_forgotten(self, since: Ledger) -> None:
        if self.snapshots.forgotten() - since.forgotten:
            raise InputError("A text was forgotten during this round, so it stopped; run again")

    def close(self) -> None:
        was_open, self._is_open, self.has_claim = self._is_open, False, False
        with self.until_closed, suppress(Busy):  # the next `open` makes up for it
            if was_open:
                with self.writing():
                    self._take_snapshot()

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

    @contextmanager
    def _locked(self, suffix: str, patience: float) -> Iterator[None]:
        store, lock = self.store.path, self.store.path.with_suffix(suffix)
        make_folder(store.parent)
        try:
            held = FileLock(lock, timeout=patience, thread_local=False).acquire()
        except Timeout:
            raise Busy(f"{store}: another run is using it; try again after") from None
        with held:
            for path in (store, lock):
                Access.inside(store.parent).apply(path)
            yield
