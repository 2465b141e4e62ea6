"""Each round's network, kept so that all of them can be scored on today's held-out rows.

A run that only asks whether one is whole imports no torch.
"""

import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viraal_pipeline.basics.errors import FromLaterRelease
from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.learning.recipes import DEFAULT_RECIPE, recipe_class
from viraal_pipeline.models.packing import Arrays, pack, read_info, unpack
from viraal_pipeline.models.versions import DAMAGE

if TYPE_CHECKING:
    from viraal_pipeline.models.features import Reader
    from viraal_pipeline.models.network import Network

logger = logging.getLogger(__name__)

FORMAT_VERSION = 4


@dataclass(frozen=True)
class RoundModel:
    """Never trained on a held-out row."""

    network: "Network"
    n_labelled: int

    def save(self, path: Path, encoder: "Reader", assessment: dict[str, Any] | None = None) -> None:
        info = {
            "format_version": FORMAT_VERSION,
            "network": recipe_class(DEFAULT_RECIPE).describe(self.network),
            "n_labelled": self.n_labelled,
            "encoder": encoder.fingerprint,
            "assessment": assessment,
        }
        weights = self.network.weights()
        write_whole(path, pack(info | {"checksum": _checksum(info, weights)}, weights))

    @classmethod
    def load(cls, path: Path, encoder: "Reader") -> "RoundModel | None":
        """None if it is gone or damaged, or reads another encoder's features."""
        from viraal_pipeline.models.network import choose_device

        info, weights = _read(path) or ({}, {})
        if info.get("encoder") != encoder.fingerprint:
            return None
        recipe, cpu = recipe_class(info["network"]["kind"]), choose_device("cpu")
        return cls(recipe.rebuild(info["network"], weights, cpu), info["n_labelled"])

    @staticmethod
    def n_labelled_at(path: Path) -> int | None:
        """Without reading its weights."""
        with suppress(OSError, *DAMAGE):
            return int(read_info(path)["n_labelled"])
        return None

    @staticmethod
    def is_whole(path: Path) -> bool:
        return _read(path) is not None


def last_assessment(desk: Desk) -> dict[str, Any] | None:
    """`Assessment.as_json` of the last round, under the names of its time."""
    rounds = desk.store.rounds()
    found = _read(desk.round_model(rounds[-1].number)) if rounds else None
    return found[0].get("assessment") if found else None


def _read(path: Path) -> tuple[dict[str, Any], Arrays] | None:
    if not path.exists():
        return None
    try:
        info, weights = unpack(path)
        if info["format_version"] > FORMAT_VERSION:
            raise FromLaterRelease(path)
        if info["format_version"] == 1 or info.pop("checksum") == _checksum(info, weights):
            return info, weights
    except FromLaterRelease:
        raise
    except DAMAGE:
        pass
    logger.warning("%s: this round's network is damaged, so it is not used", path)
    return None


def _checksum(info: dict[str, Any], weights: Arrays) -> str:
    layout = {name: (array.dtype.name, array.shape) for name, array in weights.items()}
    content = hashlib.sha256(json.dumps([info, layout], sort_keys=True).encode())
    for name in sorted(weights):
        content.update(weights[name].tobytes())
    return content.hexdigest()
