"""Each round's network, kept so that all of them can be scored on today's held-out rows."""

from dataclasses import dataclass
from pathlib import Path

from viraal_pipeline.errors import InputError
from viraal_pipeline.files import atomic_path
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.packing import pack, unpack
from viraal_pipeline.models.weights import describe, rebuild, weights_of

FORMAT_VERSION = 1


@dataclass(frozen=True)
class RoundModel:
    """Never trained on a held-out row."""

    network: Network
    n_labelled: int

    def save(self, path: Path, encoder: Encoder) -> None:
        info = {
            "format_version": FORMAT_VERSION,
            "network": describe(self.network),
            "n_labelled": self.n_labelled,
            "encoder": encoder.fingerprint,
        }
        with atomic_path(path) as draft:
            draft.write_bytes(pack(info, weights_of(self.network)))

    @classmethod
    def load(cls, path: Path, encoder: Encoder) -> "RoundModel | None":
        """None if it is gone, or reads another encoder's features."""
        if not path.exists():
            return None
        info, weights = unpack(path)
        if info["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: saved by a later release of VirAAL; upgrade to open it")
        if info["encoder"] != encoder.fingerprint:
            return None
        return cls(rebuild(info["network"], weights, encoder.device), info["n_labelled"])
