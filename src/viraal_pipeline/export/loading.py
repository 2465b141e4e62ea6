"""Opens any saved model, and an exported one without torch."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viraal_pipeline.basics.errors import FromLaterRelease, InputError
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.corpus.given import asked_for, numbered
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.learnt import Learnt
from viraal_pipeline.models.versions import checked_header, newest_version

if TYPE_CHECKING:
    from viraal_pipeline.learning.model import Model


class ExportedModel:
    """Only `predict` and `save` are public."""

    def __init__(self, folder: Path, header: dict[str, Any]) -> None:
        from viraal_pipeline.runtime.exported.model import FORMAT_VERSION, Exported

        if header["export"]["format_version"] > FORMAT_VERSION:
            raise FromLaterRelease(folder)
        self._folder, self._model = folder, Exported(header, folder)
        self.about, self.calibration = self._model.about, self._model.calibration
        self.learnt = Learnt.of_model(folder, header)

    def predict(
        self, texts: Iterable[str], threshold: float | None = None, top_k: int | None = None
    ) -> list[dict[str, Any]]:
        return self.answer(numbered(texts, "predict"), threshold, top_k)

    def answer(
        self, rows: Sequence[Utterance], threshold: float | None = None, top_k: int | None = None
    ) -> list[dict[str, Any]]:
        ids, texts = (row.id for row in rows), (row.text for row in rows)
        return self._model.answer(ids, texts, asked_for(threshold, top_k))

    def save(self, folder: str | Path) -> None:
        with atomic_path(Path(folder)) as draft:
            for path in filter(Path.is_file, self._folder.rglob("*")):  # not their modes
                (copy := draft / path.relative_to(self._folder)).parent.mkdir(0o700, True, True)
                shutil.copyfile(path, copy)


def load_model(path: str | Path, device: str = "auto") -> "Model | ExportedModel":
    """Load one version of a model, or the newest in a versioned folder. Needs no network."""
    header = checked_header(folder := newest_version(Path(path)))
    if "export" not in header:
        from viraal_pipeline.learning.model import Model

        return Model.load(folder, header, device)
    if device not in ("auto", "cpu"):
        raise InputError(f"{folder}: an exported model runs on the CPU, not on {device!r}")
    return ExportedModel(folder, header)
