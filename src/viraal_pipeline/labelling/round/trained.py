"""A round's learner and model: trained now, or taken up again to pick a batch.

The network that is scored, and that picks texts, never meets a held-out row. The one that is saved
goes on from it for a short while, with those rows too.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from numpy.random import Generator

from viraal_pipeline.basics.progress import Report, progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.confidence import calibrate, judge
from viraal_pipeline.labelling.round.assessment import N_FOLDS, Assessment, Basis, assess
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.labelling.round.folds import cross_validation
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.learnt import exact_record_path
from viraal_pipeline.models.network import Network

_FIRST_TRAINING = 0.8  # of the time, where the held-out rows are learnt after it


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
        return list(map(Guess.applied_to, self.learner.guess(positions), rows))

    def doubts(self) -> list[Utterance]:
        """What it would say instead of the labels most likely to be wrong, surest first."""
        rows = self.encoded.training
        return [doubt.guess.applied_to(rows[doubt.position]) for doubt in self.learner.doubts()]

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
        summary = self.assessment.as_json(plan.ledger) | {"round": plan.round.number}
        network = RoundModel(self.learner.network, len(encoded.training))
        with desk.writing(plan.ledger):
            network.save(desk.round_model(plan.round.number), encoded.encoder, summary)
            desk.store.add_round(plan.round)


def train(
    encoded: EncodedRound, desk: Desk, report: Report | None = None, ships: bool = True
) -> Trained:
    """Writes nothing. If the plan has no training, the quick learner stands in for it.

    Unless the model `ships`, no time goes into learning the held-out rows.
    """
    plan, seed = encoded.plan, encoded.plan.settings.seed
    if not plan.trains:
        return Trained(encoded, _taken_up(encoded, desk))
    extra = encoded.held_out if ships and plan.settings.train_on_held_out else []
    learnt = [*encoded.training, *extra]
    learner = final = encoded.learner()
    with (
        cross_validation(encoded) if plan.cross_validates else nullcontext() as fold_guesses,
        _progress(f"Training on {len(learnt)} labels", report) as told,
    ):
        first = _FIRST_TRAINING if extra else 1
        history = learner.train("vat", seed, report=lambda share: told(first * share))
        if extra:
            final = encoded.learner(with_held_out=True)
            final.train(
                "vat", seed, report=lambda s: told(first + (1 - first) * s), start=learner.network
            )
        guesses = fold_guesses() if fold_guesses else None
    assert learner.network and final.network
    if guesses:
        gold, basis = encoded.training, Basis.FOLDS
        answers = {len(gold) * (N_FOLDS - 1) // N_FOLDS: guesses}
    else:
        gold, basis = encoded.held_out, Basis.BLIND if extra else Basis.SAVED
        answers = _held_out_guesses(encoded, learner.network, desk)
    assessment = _assessed(encoded, gold, answers, basis, final.network)
    model = _model(encoded, final.network, learnt, assessment)
    desk.check_none_forgotten(plan.ledger)  # no model is to appear that learnt an erased text
    return Trained(encoded, learner, model, assessment, history.losses)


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
    """Those of this network and of smaller, earlier ones, by number of training labels."""
    networks = {len(encoded.training): network}
    for round_ in reversed(encoded.plan.ledger.rounds):
        earlier = RoundModel.load(desk.round_model(round_.number), encoded.encoder)
        if earlier and earlier.n_labelled < len(encoded.training):
            networks.setdefault(earlier.n_labelled, earlier.network)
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
