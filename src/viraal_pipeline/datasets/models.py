"""Saved models, and the files that training needs beside its data."""

from pathlib import Path
from typing import Any

from viraal_pipeline.datasets.corpora import LocalDataset, OneWay
from viraal_pipeline.export.loading import load_model
from viraal_pipeline.learning.compute import Workbench
from viraal_pipeline.models.learnt import exact_record_path


class ModelDataset(LocalDataset):
    """A folder of safetensors and JSON. An empty value saves no version."""

    def load(self) -> Any:
        return load_model(Path(self._get_load_path()))

    def save(self, data: Any) -> None:
        self._has_skipped_save = not data
        if not data:
            return
        data.save(version := self._claim_save_path())
        if data.learnt:
            data.learnt.save(exact_record_path(Path(self._filepath).parent, version))


class WorkbenchDataset(OneWay):
    """The folder of the feature and trial caches, and that of a recipe's downloads."""

    def load(self) -> Workbench:
        return Workbench(self.path, Path(self._options["downloads"]["path"]))
