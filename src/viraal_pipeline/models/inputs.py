"""From utterances to a recipe's features, through the feature cache."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.files import atomic_path
from viraal_pipeline.hashing import code_digest, digest, files_digest
from viraal_pipeline.models import provenance
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.packing import pack, unpack
from viraal_pipeline.models.vocabulary import Vocabulary
from viraal_pipeline.progress import Report, progress_bar

logger = logging.getLogger(__name__)

_CODE = (
    "models/encoder.py",
    "models/onednn.py",
    "models/vocabulary.py",
    "models/features.py",
    "corpus/words.py",
)
_UNREAD_WARNING = 0.25  # a multilingual encoder spells out a seventh of Arabic words, and copes


def feature_code() -> str:
    return code_digest(*_CODE)


def warn_if_unread(encoder: str, share: float) -> None:
    if share > _UNREAD_WARNING:
        logger.warning(
            "The encoder (%s) cannot read %.0f%% of the pool's words, so the model will learn "
            "slowly. For text that is not English, use a multilingual one, such as "
            "model.encoder=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            encoder,
            100 * share,
        )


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
    ) -> None:
        """`static` gives the paper's word vectors: those in `vectors`, or else derived ones."""
        self._pool, self._cache, self._vectors = pool, cache, vectors
        self._encoder = None if vectors else Encoder(encoder, device)
        self.reader = Vocabulary.of(pool) if static or not self._encoder else self._encoder
        if vectors:
            self.source, content = vectors.name, files_digest([vectors])
        elif self._encoder:
            self.source = f"derived from {encoder}" if static else encoder
            content = self._encoder.fingerprint
        self._reader_key = digest(feature_code(), content, self.reader.fingerprint)
        self.pool_key = self.key(pool)

    def key(self, utterances: Sequence[Utterance]) -> str:
        return digest(self._reader_key, [(each.text, each.tokens) for each in utterances])

    def pool_features(self, warn: bool = False) -> Features:
        unread, features = self._cached(self._pool, self.pool_key, self._encode_pool, "pool-")
        if warn:
            warn_if_unread(self.source, unread)
        return features

    def features(self, utterances: Sequence[Utterance]) -> Features:
        if isinstance(self.reader, Vocabulary):
            return self.reader.encode(utterances)
        return self._cached(
            utterances,
            self.key(utterances),
            lambda report: (None, self.reader.encode(utterances, report)),
        )[1]

    def _encode_pool(self, report: Report) -> tuple[float, Features]:
        unread = self._encoder.unread_share(self._pool) if self._encoder else 0.0
        if isinstance(self.reader, Encoder):
            return unread, self.reader.encode(self._pool, report)
        if self._encoder:
            vectors = self.reader.derive_vectors(self._encoder, report)
        elif self._vectors:
            vectors = self.reader.read_vectors(self._vectors)
        return unread, self.reader.encode(self._pool, vectors=vectors)

    def _cached(
        self,
        texts: Sequence[Utterance],
        key: str,
        compute: Callable[[Report], tuple[Any, Features]],
        prefix: str = "",
    ) -> tuple[Any, Features]:
        path = self._cache / f"{prefix}{key}.safetensors"
        if path.exists():
            info, arrays = unpack(path)
            return info, Features(**arrays)
        with progress_bar("Encoding") as report:
            info, features = compute(report)
        provenance.record(self._cache, key, texts, [path.stem])
        with atomic_path(path) as draft:
            arrays = {field.name: getattr(features, field.name) for field in fields(features)}
            draft.write_bytes(pack(info, arrays))
        return info, features
