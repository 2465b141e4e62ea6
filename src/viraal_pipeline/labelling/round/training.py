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

from viraal_pipeline.basics.machine import cpu_count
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

_WORTH_A_PROCESS = 500  # in `Recipe.cost`: it takes seconds to start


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
    whole = encoded.learner(with_held_out=True) if learns_all else None
    folds = Folds.of(encoded) if plan.cross_validates else None
    learner, train_others = encoded.learner(), partial(_train_others, whole, folds, seed)
    title = f"Training on {len((whole or learner).labels)} labels"
    with nullcontext(report) if report else progress_bar(title) as told:
        if (whole or folds) and spare_core and _is_worth_a_process(encoded):
            job = desk.until_closed.enter_context(SpareCore(train_others))
            history = learner.train("vat", seed, report=told)
            return Training(encoded, learner, history.losses, job.result)
        own = 0.5 if whole or folds else 1  # of the time
        history = learner.train("vat", seed, report=lambda share: told(own * share))
        others = train_others(lambda share: told(own + (1 - own) * share))
    return Training(encoded, learner, history.losses, lambda: others)


def _is_worth_a_process(encoded: EncodedRound) -> bool:
    cost = encoded.recipe.cost("vat", len(encoded.training), len(encoded.texts))
    return (encoded.compute.workers or cpu_count()) > 1 and cost >= _WORTH_A_PROCESS


def _train_others(
    whole: Learner | None, folds: Folds | None, seed: int, report: Report = ignore_progress
) -> Others:
    if whole:
        whole.train("vat", seed, report=ignore_progress if folds else report)
    return Others(whole.network if whole else None, folds.guesses(seed, report) if folds else None)


def _taken_up(encoded: EncodedRound, desk: Desk) -> Learner:
    plan = encoded.plan
    last = RoundModel.load(desk.round_model(plan.round.number), encoded.encoder)
    if not (last and encoded.training):
        return encoded.learner()
    learner = encoded.learner(network=last.network)
    if not plan.has_news:
        learner.adopt(last.network)
    return learner
