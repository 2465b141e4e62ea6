"""From utterances to a recipe's features, through the feature cache."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path

import torch

from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.basics.hashing import code_digest, digest, files_digest
from viraal_pipeline.basics.progress import Report, progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models import provenance
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.languages import check_readable, encoder_for
from viraal_pipeline.models.packing import pack, unpack
from viraal_pipeline.models.vocabulary import Vocabulary

_CODE = (
    "models/encoder.py",
    "models/transformer.py",
    "models/onednn.py",
    "models/vocabulary.py",
    "models/features.py",
    "corpus/words.py",
)


def feature_code() -> str:
    return code_digest(*_CODE)


class Inputs:
    """The features of a pool, and of other texts read in the same way."""

    def __init__(
        self,
        pool: Sequence[Utterance],
        cache: Path,
        device: torch.device,
        encoder: str,
        static: bool = False,
        vectors: Path | None = None,
        threads: int | None = None,
    ) -> None:
        """`static` gives the paper's word vectors: those in `vectors`, or else derived ones."""
        self._pool, self._cache, self._vectors = pool, cache, vectors
        self._encoder = None if vectors else Encoder(encoder_for(encoder, pool), device, threads)
        self.reader = Vocabulary.of(pool) if static or not self._encoder else self._encoder
        if vectors:
            self.source, content = vectors.name, files_digest([vectors])
        elif self._encoder:
            self.source = ("derived from " if static else "") + self._encoder.name
            content = self._encoder.fingerprint
        self._reader_key = digest(feature_code(), content, self.reader.fingerprint)
        self.pool_key = self.key(pool)

    def key(self, utterances: Sequence[Utterance]) -> str:
        return digest(self._reader_key, [(each.text, each.tokens) for each in utterances])

    def pool_features(self) -> Features:
        return self._cached(self._pool, self.pool_key, self._encode_pool, prefix="pool-")

    def features(self, utterances: Sequence[Utterance]) -> Features:
        if isinstance(self.reader, Vocabulary):
            return self.reader.encode(utterances)
        encode = partial(self.reader.encode, utterances)
        return self._cached(utterances, self.key(utterances), encode)

    def _encode_pool(self, report: Report) -> Features:
        if self._encoder:
            check_readable(self._encoder, self._pool)
        if isinstance(self.reader, Encoder):
            return self.reader.encode(self._pool, report)
        if self._encoder:
            vectors = self.reader.derive_vectors(self._encoder, report)
        elif self._vectors:
            vectors = self.reader.read_vectors(self._vectors)
        return self.reader.encode(self._pool, vectors=vectors)

    def _cached(
        self,
        texts: Sequence[Utterance],
        key: str,
        compute: Callable[[Report], Features],
        prefix: str = "",
    ) -> Features:
        path = self._cache / f"{prefix}{key}.safetensors"
        if path.exists():
            return Features(**unpack(path)[1])
        with progress_bar("Encoding") as report:
            features = compute(report)
        provenance.record(self._cache, key, texts, [path.stem])
        with atomic_path(path) as draft:
            arrays = {field.name: getattr(features, field.name) for field in fields(features)}
            draft.write_bytes(pack(None, arrays))
        return features
