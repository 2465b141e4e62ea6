"""A round's learner and model: trained now, or taken up again to pick a batch.

The network that is scored, and that picks texts, never meets a held-out row. The one that is saved
is its twin, trained with those rows too.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from numpy.random import Generator

from viraal_pipeline.basics.machine import cpu_count
from viraal_pipeline.basics.progress import Report, ignore_progress, progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.confidence import calibrate, judge
from viraal_pipeline.evaluation.threshold import advise_threshold
from viraal_pipeline.labelling.round.assessment import N_FOLDS, Assessment, Basis, assess
from viraal_pipeline.labelling.round.desk import Busy, Desk
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.labelling.round.folds import Folds
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.round.spare_core import meanwhile
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.learnt import exact_record_path
from viraal_pipeline.models.network import Network

_WORTH_A_PROCESS = 500  # in `Recipe.cost`: it takes seconds to start
_POINTS_A_CURVE = 16


@dataclass(frozen=True)
class Trained:
    encoded: EncodedRound
    learner: Learner  # knows no held-out row
    model: Model | None = None  # to be saved, if it was trained now
    assessment: Assessment | None = None
    losses: Sequence[tuple[str, int, float]] = ()

    def pick(self, strategy: str, k: int, rng: Generator) -> list[Utterance]:
        """The next texts to label, with guesses from the first label on."""
        positions = self.learner.query(k, strategy, rng)
        rows = [self.encoded.texts[position] for position in positions]
        if not self.encoded.training:
            return rows
        guesses = (
            self.encoded.guesses(self.model.network, rows)
            if self.model
            else self.learner.guess(positions)
        )
        return list(map(Guess.applied_to, guesses, rows))

    def doubts(self) -> list[Utterance]:
        """What it would say instead of the labels most likely to be wrong, surest first."""
        rows = self.encoded.training
        return [doubt.guess.applied_to(rows[doubt.position]) for doubt in self.learner.doubts()]

    def keep(self, desk: Desk, save: bool = False) -> Path | None:
        """Commits a training that held no claim, unless another is under way or came first."""
        with desk.claimed():
            if desk.store.rounds() != self.encoded.plan.ledger.rounds:
                raise Busy("Another training was finished meanwhile; try again")
            desk.check_none_forgotten(self.encoded.plan.ledger)
            version = self.save_model(desk) if save else None
            self.commit(desk)
        return version

    def save_model(self, desk: Desk) -> Path:
        """A new version, laid out as the catalog does it."""
        assert self.model and self.model.learnt
        time = f"{datetime.now(UTC):%Y-%m-%dT%H.%M.%S.%f}"[:-3]
        self.model.save(version := desk.model / f"{time}Z" / desk.model.name)
        self.model.learnt.save(exact_record_path(desk.model.parent, version))
        return version

    def commit(self, desk: Desk) -> None:
        """Last of all: from here on the round counts as done, and no run repeats it."""
        assert self.learner.network and self.assessment
        encoded, plan = self.encoded, self.encoded.plan
        summary = self.assessment.as_json()
        summary |= {"round": plan.round.number, "n_labels": len(plan.ledger.labels)}
        network = RoundModel(self.learner.network, len(encoded.training))
        with desk.writing(plan.ledger):
            network.save(desk.round_model(plan.round.number), encoded.encoder, summary)
            desk.store.add_round(plan.round)


def train(
    encoded: EncodedRound,
    desk: Desk,
    report: Report | None = None,
    ships: bool = True,
    spare_core: bool = True,
) -> Trained:
    """Writes nothing. If the plan has no training, the quick learner stands in for it.

    Unless the model `ships`, no time goes into learning the held-out rows.
    """
    plan, seed = encoded.plan, encoded.plan.settings.seed
    if not plan.trains:
        return Trained(encoded, _taken_up(encoded, desk))
    extra = encoded.held_out if ships and plan.settings.train_on_held_out else []
    learner, learnt = encoded.learner(), [*encoded.training, *extra]
    twin = encoded.learner(with_held_out=True) if extra else None
    folds = Folds.of(encoded) if plan.cross_validates else None
    has_core = (
        spare_core
        and bool(twin or folds)
        and (encoded.compute.workers or cpu_count()) > 1
        and encoded.recipe.cost("vat", len(learnt), len(encoded.texts)) >= _WORTH_A_PROCESS
    )
    with _progress(f"Training on {len(learnt)} labels", report) as told:
        own = 0.5 if (twin or folds) and not has_core else 1  # of the time
        later = ignore_progress if has_core else lambda share: told(own + (1 - own) * share)
        with meanwhile(partial(_train_others, twin, folds, seed, later), has_core) as others:
            history = learner.train("vat", seed, report=lambda share: told(own * share))
            saved, guesses = others()
    assert learner.network
    saved = saved or learner.network
    if guesses:
        gold, basis = encoded.training, Basis.FOLDS
        answers = {len(gold) * (N_FOLDS - 1) // N_FOLDS: guesses}
    else:
        gold, basis = encoded.held_out, Basis.BLIND if extra else Basis.SAVED
        answers = _held_out_guesses(encoded, learner.network, desk)
    assessment = _assessed(encoded, gold, answers, basis, saved)
    model = _model(encoded, saved, learnt, assessment)
    desk.check_none_forgotten(plan.ledger)  # no model is to appear that learnt an erased text
    return Trained(encoded, learner, model, assessment, history.losses)


def _train_others(
    twin: Learner | None, folds: Folds | None, seed: int, report: Report
) -> tuple[Network | None, list[Guess] | None]:
    if twin:
        twin.train("vat", seed, report=report)
    return twin.network if twin else None, folds.guesses(seed) if folds else None


@contextmanager
def _progress(title: str, report: Report | None) -> Iterator[Report]:
    with nullcontext(report) if report else progress_bar(title) as told:
        yield told


def _taken_up(encoded: EncodedRound, desk: Desk) -> Learner:
    plan = encoded.plan
    last = RoundModel.load(desk.round_model(plan.round.number), encoded.encoder)
    if not (last and encoded.training):
        return encoded.learner()
    learner = encoded.learner(network=last.network)
    if not plan.has_news:
        learner.adopt(last.network)
    return learner


def _held_out_guesses(
    encoded: EncodedRound, network: Network, desk: Desk
) -> dict[int, list[Guess]]:
    """Those of this network and of smaller, earlier ones, by number of training labels.

    One that knows an intent which was split since would fail on it, and pass that off as a gain.
    """
    ledger, n_now = encoded.plan.ledger, len(encoded.training)
    networks = {n_now: network}
    for path in (desk.round_model(each.number) for each in reversed(ledger.rounds)):
        n = RoundModel.n_labelled_at(path)
        if n is None or min(abs(n - other) for other in networks) < n_now / _POINTS_A_CURVE:
            continue
        if n < n_now and (earlier := RoundModel.load(path, encoded.encoder)):
            known = (
                ledger.scheme.present_name("intents", i) for i in earlier.network.labels.intents
            )
            if ledger.scheme.retired.isdisjoint(known):
                networks[n] = earlier.network
    return {n: encoded.guesses(each, encoded.held_out) for n, each in networks.items()}


def _assessed(
    encoded: EncodedRound,
    gold: Sequence[Utterance],
    guesses: dict[int, list[Guess]],
    basis: Basis,
    saved: Network,
) -> Assessment:
    plan, newest = encoded.plan, guesses[max(guesses)]
    answers = {
        n: [plan.ledger.scheme.renamed(row) for row in map(Guess.applied_to, each, gold)]
        for n, each in guesses.items()
    }
    precision = plan.settings.target_precision
    return replace(
        assess(gold, answers, plan.n_next, basis),
        calibrated=calibrate(*judge(gold, newest)),
        target_precision=precision,
        threshold=advise_threshold(saved, precision, gold, newest),
    )


def _model(
    encoded: EncodedRound, network: Network, learnt: Sequence[Utterance], assessment: Assessment
) -> Model:
    plan, scheme, calibrated = encoded.plan, encoded.plan.ledger.scheme, assessment.calibrated
    about = {
        "round": plan.round.number,
        "n_labelled": len(learnt),
        "trained_on_held_out": len(learnt) > len(encoded.training),
        "features": encoded.encoder.name,
        "scheme": scheme.model_dump(include={"rename_intents", "rename_slots"}),
        **assessment.for_card(),
    }
    calibration = calibrated.calibration if calibrated else None
    return Model.of(
        encoded.recipe, network, encoded.encoder, about, learnt, calibration, plan.values
    )
