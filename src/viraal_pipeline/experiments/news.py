"""How a grid tells of each model as soon as it is trained. News goes out only, never back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TrainedModel:
    trial: int
    round: int
    n_labelled: int
    model_key: str
    features: str
    train_seconds: float
    losses: Sequence[tuple[str, int, float]]  # name, step, value


listeners: list[Callable[[TrainedModel], None]] = []


def tell(model: TrainedModel) -> None:
    """Of cached models too, and a trial's rounds in order. To tell of one twice does no harm."""
    for listener in listeners:
        listener(model)
