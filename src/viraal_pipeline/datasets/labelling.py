"""What `label_round` reads and writes. None has a preview, which would show users' text."""

from functools import cached_property
from pathlib import Path
from typing import Any

from kedro.io import AbstractDataset, DatasetError

from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.datasets.corpora import LocalDataset
from viraal_pipeline.labelling.exchange.folders import HandedIn, Pool, read_labels
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.handout import Sheets
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.scheme import Scheme


class _OneWay(AbstractDataset[Any, Any]):
    def __init__(
        self, path: str = "", metadata: dict[str, Any] | None = None, **options: Any
    ) -> None:
        self.path, self.metadata, self._options = Path(path), metadata, options

    def load(self) -> Any:
        raise DatasetError(f"{type(self).__name__} is only written")

    def save(self, data: Any) -> None:
        raise DatasetError(f"{type(self).__name__} is only read")

    def _describe(self) -> dict[str, Any]:
        return {"path": self.path}


class PoolDataset(_OneWay):
    def load(self) -> Pool:
        return Pool(self.path, Labelling.parse(self._options["labelling"], "labelling").pool)


class LabelFilesDataset(_OneWay):
    def load(self) -> HandedIn:
        settings = Labelling.parse(self._options["labelling"], "labelling")
        return read_labels(self.path, settings.labels)


class SchemeDataset(_OneWay):
    def load(self) -> Scheme:
        return Scheme.read(self.path)


class LabelStudioDataset(_OneWay):
    """Connects only when it is called on."""

    def load(self) -> LabelStudio:
        return LabelStudio(self._options["credentials"])


class DeskDataset(_OneWay):
    """The label store. A node writes to it in transactions, and hands on the open desk."""

    @cached_property
    def desk(self) -> Desk:
        folders = {name: Path(entry["path"]) for name, entry in self._options.items()}
        return Desk(LabelStore(self.path), **folders)

    def load(self) -> Desk:
        self.desk.open()
        return self.desk

    def save(self, data: Desk) -> None:
        self.desk = data

    def close(self) -> None:
        self.desk.close()


class SheetsDataset(_OneWay):
    def save(self, data: Sheets) -> None:
        data.write(self.path)


class PageDataset(LocalDataset):
    """HTML. An empty page saves no version."""

    def load(self) -> str:
        return Path(self._get_load_path()).read_text(encoding="utf-8")

    def save(self, data: str) -> None:
        self._has_skipped_save = not data
        if data:
            with atomic_path(self._claim_save_path()) as draft:
                draft.write_text(data, encoding="utf-8")
