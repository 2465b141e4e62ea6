"""A round's trainings: of the network that is scored, and meanwhile of the others.

The scored network, which also picks texts, never meets a held-out row. The one that ships is
trained alike, with those rows too.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from numpy.random import Generator

from viraal_pipeline.basics.machine import cpu_count, free_memory
from viraal_pipeline.basics.progress import Report, ignore_progress, progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.labelling.round.folds import Folds
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.round.spare_core import SpareCore
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.network import Network

_WORTH_A_PROCESS = 300  # in `Recipe.cost`: it takes seconds to start
_BYTES_A_PROCESS = 2**30


class Others(NamedTuple):
    whole: Network | None = None  # learnt the held-out rows too
    fold_guesses: list[Guess] | None = None


@dataclass(frozen=True)
class Training:
    encoded: EncodedRound
    learner: Learner  # knows no held-out row
    losses: Sequence[tuple[str, int, float]] = ()
    others: Callable[[], Others] = Others  # waits for them

    def pick(self, strategy: str, k: int, rng: Generator) -> list[Utterance]:
        return [self.encoded.texts[position] for position in self.learner.query(k, strategy, rng)]

    def doubts(self) -> list[Utterance]:
        """What it would say instead of the labels most likely to be wrong, surest first."""
        rows = self.encoded.training
        return [doubt.guess.applied_to(rows[doubt.position]) for doubt in self.learner.doubts()]


def begin_training(
    encoded: EncodedRound,
    desk: Desk,
    report: Report | None = None,
    ships: bool = True,
    spare_core: bool = True,
) -> Training:
    """Writes nothing. If the plan has no training, the last round's network stands in for it.

    Unless the model `ships`, no time goes into learning the held-out rows.
    """
    plan, seed = encoded.plan, encoded.plan.settings.seed
    if not plan.trains:
        return Training(encoded, _taken_up(encoded, desk))
    learns_all = bool(encoded.held_out) and ships and plan.settings.train_on_held_out
    folds = Folds.of(encoded) if plan.cross_validates else None
    learner = encoded.learner()
    others = [encoded.learner(with_held_out=True)] if learns_all else []
    others += folds.learners() if folds else []
    n_cores = min(_cores_worth_using(encoded), 1 + len(others)) if spare_core else 1
    spares = [
        desk.until_closed.enter_context(SpareCore(partial(_networks, others[i::n_cores], seed)))
        for i in range(n_cores - 1)
    ]
    ours = others[n_cores - 1 :: n_cores]
    title = f"Training on {len(encoded.training) + learns_all * len(encoded.held_out)} labels"
    with nullcontext(report) if report else progress_bar(title) as told:
        first = 1 / (1 + len(ours))  # of the time
        history = learner.train("vat", seed, report=lambda share: told(first * share))
        our_networks = _networks(ours, seed, lambda share: told(first + (1 - first) * share))

    def wait() -> Others:
        by_core = [*(spare.result() for spare in spares), our_networks]
        networks = [by_core[i % n_cores][i // n_cores] for i in range(len(others))]
        whole = networks.pop(0) if learns_all else None
        return Others(whole, folds.guesses(networks) if folds else None)

    return Training(encoded, learner, history.losses, wait)


def _cores_worth_using(encoded: EncodedRound) -> int:
    cost = encoded.recipe.cost("vat", len(encoded.training), len(encoded.texts))
    fit = 1 + free_memory() // _BYTES_A_PROCESS
    return (encoded.compute.workers or min(cpu_count(), fit)) if cost >= _WORTH_A_PROCESS else 1


def _networks(
    learners: Sequence[Learner], seed: int, report: Report = ignore_progress
) -> list[Network]:
    networks: list[Network] = []
    for learner in learners:
        learner.train("vat", seed, report=lambda s: report((len(networks) + s) / len(learners)))
        assert learner.network
        networks.append(learner.network)
    return networks


def _taken_up(encoded: EncodedRound, desk: Desk) -> Learner:
    plan = encoded.plan
    last = RoundModel.load(desk.round_model(plan.round.number), encoded.encoder)
    if not (last and encoded.training):
        return encoded.learner()
    learner = encoded.learner(network=last.network)
    if not plan.has_news:
        learner.adopt(last.network)
    return learner
