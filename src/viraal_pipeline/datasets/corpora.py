"""Utterances in the catalog. None has a preview, which would show users' text in kedro-viz."""

from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any

from kedro.io import AbstractDataset, DatasetError, Version

from viraal_pipeline.corpus import public
from viraal_pipeline.corpus.formats import iter_utterances, read_corpus, write_corpus
from viraal_pipeline.corpus.formats.advice import options_under
from viraal_pipeline.corpus.splits import CorpusSettings, Splits
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.datasets.pinned import Pinned


class LocalDataset(Pinned):
    def __init__(
        self, filepath: str, version: Version | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(PurePosixPath(filepath), version)
        self.metadata = metadata

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "version": self._version}

    def _exists(self) -> bool:
        return Path(self._get_load_path()).exists()


class CorpusDataset(LocalDataset):
    """A list of utterances, as native JSON Lines."""

    def load(self) -> list[Utterance]:
        path = Path(self._get_load_path())
        return read_corpus(path, format="native") if path.stat().st_size else []

    def save(self, data: list[Utterance]) -> None:
        write_corpus(data, self._claim_save_path(), "native")


class OneWay(AbstractDataset[Any, Any]):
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


class SourceDataset(OneWay):
    """The files that the `corpus` parameters name, or the demo, or a public corpus."""

    def load(self) -> Splits:
        settings = CorpusSettings.parse(self._options["corpus"], "corpus")
        names = (settings.train, settings.valid, settings.test)
        paths = [Path(name).expanduser() if name else None for name in names]
        is_official = not any(paths)
        if not settings.train:
            paths = [given or own for given, own in zip(paths, self._files(settings), strict=True)]
        notices, listed = Counter[str](), ValueLists()
        with options_under("corpus"):
            train, valid, test = (
                list(iter_utterances(path, settings, notices, values=values)) if path else []
                for path, values in zip(paths, (listed, None, None), strict=True)
            )
        return Splits(train, valid, test, is_official, notices, listed.by_slot())

    def _files(self, settings: CorpusSettings) -> list[Path | None]:
        if settings.source == "demo":
            return [self.path / "demo/train.jsonl", None, self.path / "demo/test.jsonl"]
        names = public.CORPORA[settings.source]
        return [public.fetch(name, self.path / "public") for name in names]
