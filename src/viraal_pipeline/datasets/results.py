"""Tables, JSON and figures that a kill cannot leave half written."""

import json
from typing import Any

import pandas as pd
from kedro_datasets import json as json_datasets
from kedro_datasets import matplotlib as matplotlib_datasets
from kedro_datasets import pandas as pandas_datasets
from kedro_datasets._typing import TablePreview

from viraal_pipeline.basics.files import atomic_path, write_whole
from viraal_pipeline.datasets.pinned import Pinned
from viraal_pipeline.project.console import compact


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
        write_whole(self._claim_save_path(), json.dumps(data, **self._save_args))


class FigureDataset(matplotlib_datasets.MatplotlibDataset, Pinned):
    def save(self, data: Any) -> None:
        with atomic_path(self._claim_save_path()) as draft:
            data.savefig(draft, **self._save_args)
