"""A training in progress, and its checkpoint."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch

from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.packing import Arrays, pack, unpack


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
    optimiser: torch.optim.Optimizer
    history: History = field(default_factory=History)
    chosen_weights: Arrays = field(default_factory=dict)  # empty without validation labels

    def save(self, path: Path) -> None:
        arrays = {f"weights/{name}": value for name, value in self.network.weights().items()}
        arrays |= {f"chosen/{name}": value for name, value in self.chosen_weights.items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            arrays |= {f"{index}/{name}": value.cpu().numpy() for name, value in moments.items()}
        with atomic_path(path) as draft:
            draft.write_bytes(pack(asdict(self.history), arrays))

    def restore(self, path: Path) -> None:
        history, arrays = unpack(path)
        groups: dict[str, Arrays] = {"chosen": {}}
        for key, value in arrays.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = value
        self.history = History(**history)
        self.chosen_weights = groups.pop("chosen")
        self.network.set_weights(groups.pop("weights"))
        moments = {
            int(index): {name: torch.tensor(value) for name, value in group.items()}
            for index, group in groups.items()
        }
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": moments})
