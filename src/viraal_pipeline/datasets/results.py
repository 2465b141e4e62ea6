"""Tables, JSON and figures that a kill cannot leave half written."""

import glob
import json
from pathlib import Path
from typing import Any

import pandas as pd
from kedro.io import AbstractVersionedDataset
from kedro_datasets import json as json_datasets
from kedro_datasets import matplotlib as matplotlib_datasets
from kedro_datasets import pandas as pandas_datasets
from kedro_datasets._typing import TablePreview

from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.project.console import compact


class Pinned(AbstractVersionedDataset[Any, Any]):
    """Loads the version that it saved, even if another run has since saved a newer one."""

    saved_path: Path | None = None
    _has_skipped_save = False

    def resolve_load_version(self) -> str | None:
        if self._has_skipped_save:  # Kedro asks once after each save, and expects to find it
            self._has_skipped_save = False
            return self.resolve_save_version()
        if self._version and not self._version.load and self.saved_path:
            return self.saved_path.parent.name
        return super().resolve_load_version()

    def _get_versions(self) -> list[str]:
        """Kedro's own takes the workspace's path for a pattern, and so misses `a[1]`."""
        if getattr(self, "_protocol", "file") != "file":
            return super()._get_versions()
        folder = Path(self._filepath)
        versions = folder.glob(f"*/{glob.escape(folder.name)}")
        return sorted((path.as_posix() for path in versions), reverse=True)

    def _claim_save_path(self) -> Path:
        self.saved_path = Path(self._get_save_path())
        return self.saved_path


class TableDataset(pandas_datasets.CSVDataset, Pinned):
    # An id such as 007 or NA stays that text.
    DEFAULT_LOAD_ARGS = {  # noqa: RUF012
        "dtype": dict.fromkeys(
            [
                "id",
                "initial",
                "budgets",
                "label",
                "corpus",
                "corpus_hash",
                "plan",
                "setup",
                "model_key",
                "error",
            ],
            "str",
        ),
        "keep_default_na": False,
        "na_values": [""],
    }

    def save(self, data: pd.DataFrame) -> None:
        with atomic_path(self._claim_save_path()) as draft:
            data.to_csv(draft, **self._save_args)

    def preview(self, nrows: int = 500) -> TablePreview:
        """For kedro-viz: every arm, with the scores next to its name."""
        table = compact(self.load()).head(nrows)
        return table.astype(object).fillna("").to_dict(orient="split")


class JSONDataset(json_datasets.JSONDataset, Pinned):
    def save(self, data: Any) -> None:
        with atomic_path(self._claim_save_path()) as draft:
            draft.write_text(json.dumps(data, **self._save_args), encoding="utf-8")


class FigureDataset(matplotlib_datasets.MatplotlibDataset, Pinned):
    def save(self, data: Any) -> None:
        with atomic_path(self._claim_save_path()) as draft:
            data.savefig(draft, **self._save_args)
