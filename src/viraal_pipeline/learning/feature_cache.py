"""The one cache of features, for experiments, rounds and notebooks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.basics.hashing import code_digest, digest
from viraal_pipeline.basics.progress import Report, ignore_progress, progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models import provenance
from viraal_pipeline.models.features import Features, Reader
from viraal_pipeline.models.packing import pack, read_info, unpack

_CODE = (
    "models/encoder.py",
    "models/transformer.py",
    "models/onednn.py",
    "models/vocabulary.py",
    "models/features.py",
    "runtime/words.py",
    "runtime/pieces.py",
    "runtime/spelling.py",
)
Texts = Sequence[Utterance]


class FeatureCache:
    """The features of a pool, and of other texts read in the same way.

    A text's last digits depend on the texts encoded with it. So an entry is a whole set of texts,
    and what it holds owes nothing to other entries. Only `rolling_features` trades that for time.
    The guide's vectors are an entry of their own, so a change of one encoder spares the other's.
    """

    def __init__(self, reader: Reader, pool: Texts, folder: Path) -> None:
        self.reader, self._pool, self._folder = reader, pool, folder
        self._reader_key = digest(code_digest(*_CODE), type(reader).__name__, reader.fingerprint)
        self._guide = reader.guide and FeatureCache(reader.guide, pool, folder)

    @cached_property
    def pool_key(self) -> str:
        """Of all that `pool_features` gives."""
        key = self.key(self._pool)
        return digest(key, self._guide.pool_key) if self._guide else key

    def key(self, texts: Texts) -> str:
        return digest(self._reader_key, [(each.text, each.tokens) for each in texts])

    def pool_features(self) -> Features:
        own = self._cached(self._pool, self.reader.encode_pool, prefix="pool-")
        return self._guided(own, FeatureCache.pool_features)

    def features(self, texts: Texts, guided: bool = False) -> Features:
        """A trained network needs no guide; the quick learner does."""
        own = self._cached(texts, self.reader.encode)
        return self._guided(own, lambda guide: guide.features(texts)) if guided else own

    def rolling_features(self, name: str) -> Features:
        """For a pool that changes between runs: only texts that the last lacked are encoded.

        The entry holds one pool's worth, however many texts pass through it.
        """
        path, marks = self._path(name), [self.key([each]) for each in self._pool]
        parts, known = [], []
        if path.exists() and not set(marks).isdisjoint(names := read_info(path)["names"]):
            parts, known = [Features.from_arrays(unpack(path)[1])], names
        had = set(known)
        new = {mark: each for mark, each in zip(marks, self._pool, strict=True) if mark not in had}
        if new:
            self.reader.check(self._pool)
            parts = [Features.concatenated([*parts, encoded([*new.values()], self.reader.encode)])]
        rows = {mark: row for row, mark in enumerate([*known, *new])}
        features = parts.pop().take([rows[mark] for mark in marks])
        if new:
            self._roll(name, features)
        return self._guided(features, lambda guide: guide.rolling_features(f"{name}-guide"))

    def rolled(self, name: str) -> list[Utterance]:
        """The pool's texts that `rolling_features` would not have to encode."""
        path = self._path(name)
        had = set(read_info(path)["names"] if path.exists() else ())
        texts = self._guide.rolled(f"{name}-guide") if self._guide else self._pool
        return [each for each in texts if self.key([each]) in had]

    def keep_rolling(self, name: str, features: Features) -> None:
        """Make these features of the pool, which were encoded elsewhere, the rolling entry."""
        self._roll(name, replace(features, guide=None))
        if self._guide:
            meanings, no_words = features.meanings, np.zeros(len(features) + 1, np.int64)
            guide = Features(meanings[:0], no_words[:0], no_words, meanings)
            self._guide.keep_rolling(f"{name}-guide", guide)

    def _roll(self, name: str, features: Features) -> None:
        path, marks = self._path(name), [self.key([each]) for each in self._pool]
        path.unlink(missing_ok=True)  # or a kill could leave it under the new texts' record
        provenance.release(self._folder, name)
        self._write(path, name, self._pool, pack({"names": marks}, features.arrays()))

    def _guided(self, own: Features, read: Callable[["FeatureCache"], Features]) -> Features:
        return replace(own, guide=read(self._guide).sentences) if self._guide else own

    def _cached(
        self, texts: Texts, encode: Callable[[Texts, Report], Features], prefix: str = ""
    ) -> Features:
        key = self.key(texts)
        if (path := self._path(prefix + key)).exists():
            return Features.from_arrays(unpack(path)[1])
        features = encoded(texts, encode)
        self._write(path, key, texts, pack(None, features.arrays()))
        return features

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.safetensors"

    def _write(self, path: Path, source: str, texts: Texts, entry: bytes) -> None:
        provenance.record(self._folder, source, texts, [path.stem])
        write_whole(path, entry)


def encoded_pool(reader: Reader, pool: Texts) -> Features:
    """As `FeatureCache.pool_features`, with no cache."""
    features = encoded(pool, reader.encode_pool)
    guide = encoded(pool, reader.guide.encode_pool).sentences if reader.guide else None
    return replace(features, guide=guide)


def encoded(texts: Texts, encode: Callable[[Texts, Report], Features]) -> Features:
    if len(texts) == 1:  # such as each intent's name
        return encode(texts, ignore_progress)
    with progress_bar(f"Encoding ({len(texts)})") as report:
        return encode(texts, report)
