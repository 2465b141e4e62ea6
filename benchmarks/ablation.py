"""One part taken out, on test data: python -m benchmarks.ablation CORPUS [PART ...]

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


def _setting(**fast: object) -> Without:
    return Without(model={"fast": fast})


PARTS = {
    "The pool": Without(loss="ce"),
    "VAT": _setting(vat_epsilon=0),
    "Self-training": _setting(self_training=False),
    "The guide": Without(model={"guide": "none"}),
    "Intents' names": Without(lab=Nameless),
    "Balancing": _setting(balancing=False),
    "Adversarial labels": _setting(adversarial_epsilon=0),
    "Slot-value swap": _setting(swap_probability=0),
    "Tag parts": _setting(tag_parts=False),
}


def measure(name: str, parts: Iterable[str] = PARTS) -> None:
    data = corpus(name)
    trials, _ = curves.run(name, "default", curves.BUDGETS[name][:-1], SEEDS)
    ids = {trial.seed: trial.labelled(trial.rounds) for trial in trials}
    for part in parts:
        without = PARTS[part]
        scores = data.trained_on(data.lab(without.lab, **without.model), ids, without.loss)
        publish_part("ablation", scores, corpus=name, without=part)


if __name__ == "__main__":
    measure(sys.argv[1], sys.argv[2:] or PARTS)
