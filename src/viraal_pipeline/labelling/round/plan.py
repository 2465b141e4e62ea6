"""What a round has to do, decided from the store as it stands at one moment."""

from dataclasses import dataclass

from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.project_encoder import is_same_encoder
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Round
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.models.versions import has_whole_model


@dataclass(frozen=True)
class Plan:
    settings: Labelling
    model: ModelSettings
    ledger: Ledger
    round: Round  # the one to train, or else the last one
    trains: bool
    asks: bool

    @property
    def n_next(self) -> int:
        """How many training labels another batch would bring."""
        size = self.settings.query_size or Labelling().query_size
        return max(1, round(size * (1 - self.settings.held_out_share)))


def plan_round(desk: Desk, scheme: Scheme, settings: Labelling, model: ModelSettings) -> Plan:
    """Only the desk with the claim trains. Any other chooses with the last round's network."""
    ledger = Ledger(desk.store, scheme)
    state = digest(
        ledger.state, [model.encoder, model.changes()], [settings.train_on_held_out, settings.seed]
    )
    last = ledger.rounds[-1] if ledger.rounds else Round(0, "")
    is_current = (
        last.state == state
        and has_whole_model(desk.model)
        and RoundModel.is_whole(desk.round_model(last.number))
        and is_same_encoder(model.encoder, desk, last.number)
    )
    trains = desk.has_claim and bool(ledger.training) and not is_current
    asks = settings.query_size > 0 and ledger.wants_batch(settings.query_size)
    round_ = Round(last.number + 1, state) if trains else last
    return Plan(settings, model, ledger, round_, trains, asks)
