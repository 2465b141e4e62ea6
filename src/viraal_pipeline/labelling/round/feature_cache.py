"""The features of a round's texts. Only those that the last round lacked are encoded."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.basics.progress import progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models import provenance
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.features import Features, starts_of
from viraal_pipeline.models.inputs import feature_code
from viraal_pipeline.models.languages import check_readable
from viraal_pipeline.models.packing import pack, read_info, unpack


def encode_round(encoder: Encoder, texts: Sequence[Utterance], path: Path) -> Features:
    """`path` holds one round's worth, so it does not grow with the pool."""
    version = digest(feature_code(), encoder.fingerprint)
    names = [digest(each.text) for each in texts]
    vectors: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    if path.exists() and read_info(path)["version"] == version:
        info, arrays = unpack(path)
        vectors |= _by_name(info["names"], **arrays)
    missing = {name: each for name, each in zip(names, texts, strict=True) if name not in vectors}
    if missing:
        check_readable(encoder, texts)
        with progress_bar(f"Encoding ({len(missing)})") as report:
            new = encoder.encode(list(missing.values()), report)
        vectors |= _by_name(list(missing), new.table, new.starts, new.sentences)

    words, sentences = zip(*(vectors[name] for name in names), strict=True)
    table, starts = np.concatenate(words), starts_of([len(each) for each in words])
    features = Features(table, np.arange(len(table)), starts, np.stack(sentences))
    if missing:
        arrays = {"table": table, "starts": starts, "sentences": features.sentences}
        path.unlink(missing_ok=True)  # or a kill could leave it under the new texts' record
        provenance.release(path.parent, path.stem)
        provenance.record(path.parent, path.stem, texts, [path.stem])
        with atomic_path(path) as draft:
            draft.write_bytes(pack({"version": version, "names": names}, arrays))
    return features


def _by_name(
    names: list[str], table: np.ndarray, starts: np.ndarray, sentences: np.ndarray
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    return {name: (table[starts[i] : starts[i + 1]], sentences[i]) for i, name in enumerate(names)}
