"""A training in progress, and its checkpoint."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.packing import Arrays, pack, unpack
from viraal_pipeline.training.adamw import AdamW


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    losses: list[tuple[str, int, float]] = field(default_factory=list)  # name, step, mean value
    best_validation: float = -1.0
    validation_margin: float = 0.0


@dataclass
class State:
    network: Network
    optimiser: AdamW
    notes: Arrays  # the schedule's own
    history: History = field(default_factory=History)
    chosen_weights: Arrays = field(default_factory=dict)  # empty without validation labels

    def save(self, path: Path) -> None:
        groups = {
            "weights": self.network.weights(),
            "chosen": self.chosen_weights,
            "moments": self.optimiser.moments(),
            "notes": self.notes,
        }
        arrays = {f"{key}/{name}": each for key in groups for name, each in groups[key].items()}
        write_whole(path, pack(asdict(self.history), arrays))

    def restore(self, path: Path) -> None:
        history, arrays = unpack(path)
        groups: dict[str, Arrays] = defaultdict(dict)
        for key, value in arrays.items():
            group, name = key.split("/")
            groups[group][name] = value
        self.history = History(**history)
        self.chosen_weights = groups["chosen"]
        self.network.set_weights(groups["weights"])
        self.optimiser.set_moments(groups["moments"])
        self.notes.update(groups["notes"])
