"""A round's model with its scores, and how both are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from viraal_pipeline.basics.progress import Report
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.confidence import calibrate, judge
from viraal_pipeline.evaluation.threshold import advise_threshold
from viraal_pipeline.labelling.round.assessment import N_FOLDS, Assessment, Basis, assess
from viraal_pipeline.labelling.round.desk import Busy, Desk
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.round.training import Training, begin_training
from viraal_pipeline.labelling.store.records import Question
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.learnt import exact_record_path
from viraal_pipeline.models.network import Network

_POINTS_A_CURVE = 16


@dataclass(frozen=True)
class Trained:
    encoded: EncodedRound
    learner: Learner  # knows no held-out row
    model: Model | None = None  # to be saved, if it was trained now
    assessment: Assessment | None = None
    losses: Sequence[tuple[str, int, float]] = ()

    def with_guesses(self, questions: Sequence[Question]) -> list[Question]:
        """From the first label on. A held-out question gets none, which would sway its answer."""
        encoded, rows = self.encoded, [each.utterance for each in questions if not each.held_out]
        if not (rows and encoded.training):
            return list(questions)
        if self.model and (network := self.learner.network):  # the saved one knows held-out rows
            guesses = encoded.guesses(network, rows)
        else:
            guesses = self.learner.guess(encoded.positions(rows))
        guessed = map(Guess.applied_to, guesses, rows)
        return [q if q.held_out else replace(q, utterance=next(guessed)) for q in questions]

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
    """Both halves, for a caller with nothing to do between them."""
    return finish_training(begin_training(encoded, desk, report, ships, spare_core), desk)


def finish_training(training: Training, desk: Desk) -> Trained:
    """Scores it on rows that it has not seen, and makes the model. Writes nothing."""
    encoded, learner, plan = training.encoded, training.learner, training.encoded.plan
    if not plan.trains:
        return Trained(encoded, learner)
    assert learner.network
    whole, guesses = training.others()
    saved, learnt = whole or learner.network, encoded.training + encoded.held_out * bool(whole)
    if guesses:
        gold, basis = encoded.training, Basis.FOLDS
        n_each = len(gold) * (N_FOLDS - 1) // N_FOLDS
        networks, answers = {n_each: learner.network}, {n_each: guesses}
    else:
        gold, basis = encoded.held_out, Basis.BLIND if whole else Basis.SAVED
        networks = _curve_networks(encoded, learner.network, desk)
        answers = {n: encoded.guesses(each, gold) for n, each in networks.items()}
    n_met = {n: len({*each.labels.intents} - {OUT_OF_SCOPE}) for n, each in networks.items()}
    assessment = replace(_assessed(encoded, gold, answers, basis, saved), n_met=n_met)
    model = _model(encoded, saved, learnt, assessment)
    desk.check_none_forgotten(plan.ledger)  # no model is to appear that learnt an erased text
    return Trained(encoded, learner, model, assessment, training.losses)


def _curve_networks(encoded: EncodedRound, network: Network, desk: Desk) -> dict[int, Network]:
    """This one and smaller, earlier ones, by number of training labels.

    One that knows an intent which was split since would fail on it, and pass that off as a gain.
    """
    ledger, n_now = encoded.plan.ledger, len(encoded.training)
    networks = {n_now: network}
    for path in (desk.round_model(each.number) for each in reversed(ledger.rounds)):
        n = RoundModel.n_labelled_at(path)
        if n is None or min(abs(n - other) for other in networks) < n_now / _POINTS_A_CURVE:
            continue
        if n < n_now and (earlier := RoundModel.load(path, encoded.encoder)):
            scheme, known = ledger.scheme, earlier.network.labels.intents
            if scheme.retired.isdisjoint(scheme.present_name("intents", name) for name in known):
                networks[n] = earlier.network
    return networks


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
    precision, scored = plan.settings.target_precision, assess(gold, answers, plan.n_next, basis)
    return replace(
        scored,
        calibrated=calibrate(*judge(gold, newest)),
        target_precision=precision,
        threshold=advise_threshold(
            saved, precision, gold, newest, scored.supposed_share, not scored.is_cross_validated
        ),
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
