"""The default with one part taken out, on test data: python -m benchmarks.ablation [CORPUS ...]

Each is trained on the labels that the whole default asked for, at the corpus's usual budget.
"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from benchmarks import curves
from benchmarks.common import publish_part
from benchmarks.trials import SEEDS, corpus
from viraal_pipeline.experiments.lab import Lab
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, Loss


class Nameless(Lab):
    def _names(self, examples: Iterable[Example]) -> dict[str, Features]:
        return {}


@dataclass(frozen=True)
class Without:
    loss: Loss = "vat"
    model: dict = field(default_factory=dict)
    lab: type[Lab] = Lab


PARTS = {
    "VAT": Without(loss="ce"),
    "The guide": Without(model={"guide": "none"}),
    "Intents' names": Without(lab=Nameless),
}


def measure(name: str, parts: Iterable[str] = PARTS) -> None:
    data = corpus(name)
    trials, _ = curves.run(name, "default", curves.BUDGETS[name][:-1], SEEDS)
    ids = {trial.seed: trial.labelled(trial.rounds) for trial in trials}
    for part in parts:
        without = PARTS[part]
        scores = data.trained_on(data.lab(without.lab, **without.model), ids, without.loss)
        publish_part("ablation", scores, corpus=name, without=part)


def main(*names: str) -> None:
    for name in names or curves.BUDGETS:
        measure(name)


if __name__ == "__main__":
    main(*sys.argv[1:])
