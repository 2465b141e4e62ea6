"""A round's model: trained now, or taken up again to pick a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from numpy.random import Generator

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.confidence import Calibrated, calibrate, judge
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.learner import Learner
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.round.sample import Sample
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.models.learnt import Learnt
from viraal_pipeline.models.model import Model
from viraal_pipeline.models.network import Network


@dataclass(frozen=True)
class Trained:
    learner: Learner
    network: Network | None  # knows no held-out row; None before the first label
    model: Model | None = None  # to be saved
    losses: Sequence[tuple[str, int, float]] = ()
    calibrated: Calibrated | None = None

    def pick(self, strategy: str, k: int, rng: Generator) -> list[Utterance]:
        return self.learner.pick(self.network, strategy, k, rng)

    def held_out_answers(self, ledger: Ledger, desk: Desk) -> dict[int, list[Utterance]]:
        """Those of this model and of each smaller, earlier one, by number of training labels."""
        assert self.network is not None
        learner = self.learner

        def answers(network: Network) -> list[Utterance]:
            return [ledger.scheme.renamed(row) for row in learner.guess(network, learner.held_out)]

        by_size = {len(learner.training): answers(self.network)}
        for round_ in ledger.rounds:
            earlier = RoundModel.load(desk.round_model(round_.number), learner.encoder)
            if earlier and earlier.n_labelled < len(learner.training):
                by_size[earlier.n_labelled] = answers(earlier.network)
        return by_size


def train(plan: Plan, sample: Sample, desk: Desk, compute: Compute, cache: Path) -> Trained:
    features = cache / "labelling.safetensors"
    learner = Learner(plan.ledger, sample, plan.model, desk, compute, plan.settings.seed, features)
    path = desk.round_model(plan.round.number)
    if not plan.trains:
        last = RoundModel.load(path, learner.encoder) if learner.training else None
        return Trained(learner, last.network if last else None)
    network, history = learner.train()
    RoundModel(network, len(learner.training)).save(path, learner.encoder)
    extra = learner.held_out if plan.settings.train_on_held_out else []
    final = learner.train(with_held_out=True)[0] if extra else network
    about = {
        "round": plan.round.number,
        "n_labelled": len(learner.training) + len(extra),
        "trained_on_held_out": bool(extra),
        "features": learner.encoder.name,
        "scheme": plan.ledger.scheme.model_dump(include={"rename_intents", "rename_slots"}),
    }
    # A model that learnt the held-out rows cannot be judged on them, so it borrows this one's map.
    calibrated = calibrate(*judge(learner.held_out, learner.guesses(network, learner.held_out)))
    if calibrated:
        about |= {"n_calibration": calibrated.n_rows, "calibration_error": calibrated.error}
    calibration = calibrated.calibration if calibrated else None
    learnt = Learnt.of(row.text for row in (*learner.training, *extra))
    model = Model(final, learner.encoder, about, calibration, learnt)
    return Trained(learner, network, model, history.losses, calibrated)
