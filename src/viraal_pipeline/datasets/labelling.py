"""What `label_round` and `discover` read and write. A preview would show users' text."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.corpus.formats import cells
from viraal_pipeline.datasets.corpora import LocalDataset, OneWay
from viraal_pipeline.labelling.exchange.folders import HandedIn, Pool, read_labels
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.live.discovery import Grouped
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.handout import Sheets
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.scheme import Scheme


class PoolDataset(OneWay):
    def load(self) -> Pool:
        return Pool(self.path, Labelling.parse(self._options["labelling"], "labelling").pool)


class LabelFilesDataset(OneWay):
    def load(self) -> HandedIn:
        settings = Labelling.parse(self._options["labelling"], "labelling")
        return read_labels(self.path, settings.labels)


class SchemeDataset(OneWay):
    def load(self) -> Scheme:
        return Scheme.read(self.path)


class LabelStudioDataset(OneWay):
    """Connects only when it is called on."""

    def load(self) -> LabelStudio:
        return LabelStudio(self._options["credentials"])


class DeskDataset(OneWay):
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


class SheetsDataset(OneWay):
    def save(self, data: Sheets) -> None:
        data.write(self.path)


class GroupsDataset(LocalDataset):
    def load(self) -> pd.DataFrame:
        table = pd.read_csv(self._get_load_path(), dtype=str, keep_default_na=False)
        return table.map(cells.restore).astype({"group": int})

    def save(self, data: Grouped) -> None:
        data.write(self._claim_save_path())


class PageDataset(LocalDataset):
    """HTML. An empty page saves no version."""

    def load(self) -> str:
        return Path(self._get_load_path()).read_text(encoding="utf-8")

    def save(self, data: str) -> None:
        self._has_skipped_save = not data
        if data:
            write_whole(self._claim_save_path(), data)
