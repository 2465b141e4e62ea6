"""Slot-value swap: new labelled utterances, made by exchanging values of the same slot."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example
from viraal_pipeline.runtime.decoder import tag_runs

Tags = Sequence[str] | None


class SlotSwap:
    """Draws from examples of the same intent, since a value's features carry its context.

    Roles share their values: `from.city`, `to.city`.
    """

    def __init__(self, pool: Features, examples: Sequence[Example], probability: float) -> None:
        self._pool, self._probability = pool, probability
        self._values: dict[tuple[str | None, str], list[np.ndarray]] = defaultdict(list)
        for example in examples:
            for first, stop, label in tag_runs(example.tags or ()):
                value = pool.rows_of(example.index)[first:stop]
                self._values[example.intent, _without_role(label)].append(value)

    def __call__(self, example: Example, rng: np.random.Generator) -> tuple[np.ndarray, Tags]:
        """The feature rows and the tags of one variant of the example."""
        rows = self._pool.rows_of(example.index)
        if example.tags is None or not self._probability:
            return rows, example.tags
        tags = list(example.tags)
        for first, stop, label in reversed(tag_runs(tags)):
            if rng.random() < self._probability:
                values = self._values[example.intent, _without_role(label)]
                value = values[int(rng.random() * len(values))]
                rows = np.concatenate([rows[:first], value, rows[stop:]])
                tags[first:stop] = [f"B-{label}"] + [f"I-{label}"] * (len(value) - 1)
        return rows, tags


def _without_role(label: str) -> str:
    return label.rpartition(".")[2]
