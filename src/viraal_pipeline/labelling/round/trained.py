"""A round's model: trained now, or taken up again to pick a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.confidence import Calibrated, calibrate, judge
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.doubts import find_doubts
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.learnt import Learnt
from viraal_pipeline.models.network import Network


@dataclass(frozen=True)
class Trained:
    encoded: EncodedRound
    network: Network | None  # knows no held-out row; None before the first label
    model: Model | None = None  # to be saved
    losses: Sequence[tuple[str, int, float]] = ()
    calibrated: Calibrated | None = None

    def doubts(self) -> list[Utterance]:
        return find_doubts(self.encoded)

    def held_out_answers(self, ledger: Ledger, desk: Desk) -> dict[int, list[Utterance]]:
        """Those of this model and of each smaller, earlier one, by number of training labels."""
        assert self.network is not None
        encoded = self.encoded

        def answers(network: Network) -> list[Utterance]:
            return [ledger.scheme.renamed(row) for row in encoded.guess(network, encoded.held_out)]

        by_size = {len(encoded.training): answers(self.network)}
        for round_ in ledger.rounds:
            earlier = RoundModel.load(desk.round_model(round_.number), encoded.encoder)
            if earlier and earlier.n_labelled < len(encoded.training):
                by_size[earlier.n_labelled] = answers(earlier.network)
        return by_size

    def commit(self, plan: Plan, desk: Desk) -> None:
        """Last of all: from here on the round counts as done, and no run repeats it."""
        assert self.network is not None
        network = RoundModel(self.network, len(self.encoded.training))
        with desk.writing(plan.ledger):
            network.save(desk.round_model(plan.round.number), self.encoded.encoder)
            desk.store.add_round(plan.round)


def train(plan: Plan, encoded: EncodedRound, desk: Desk) -> Trained:
    """Writes nothing. If the plan has no training, it takes up the last round's network."""
    if not plan.trains:
        path = desk.round_model(plan.round.number)
        last = RoundModel.load(path, encoded.encoder) if encoded.training else None
        return Trained(encoded, last.network if last else None)
    network, history = encoded.train()
    extra = encoded.held_out if plan.settings.train_on_held_out else []
    final = encoded.train(with_held_out=True)[0] if extra else network
    about = {
        "round": plan.round.number,
        "n_labelled": len(encoded.training) + len(extra),
        "trained_on_held_out": bool(extra),
        "features": encoded.encoder.name,
        "scheme": plan.ledger.scheme.model_dump(include={"rename_intents", "rename_slots"}),
    }
    # A model that learnt the held-out rows cannot be judged on them, so it borrows this one's map.
    calibrated = calibrate(*judge(encoded.held_out, encoded.guesses(network, encoded.held_out)))
    if calibrated:
        about |= {"n_calibration": calibrated.n_rows, "calibration_error": calibrated.error}
    calibration = calibrated.calibration if calibrated else None
    learnt = Learnt.of(row.text for row in (*encoded.training, *extra))
    model = Model(type(encoded.recipe), final, encoded.encoder, about, calibration, learnt)
    desk.check_none_forgotten(plan.ledger)  # no model is to appear that learnt an erased text
    return Trained(encoded, network, model, history.losses, calibrated)
