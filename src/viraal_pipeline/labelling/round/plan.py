"""What a round has to do, decided from the store as it stands at one moment."""

import json
from dataclasses import dataclass, field

from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.values import Values
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.project_encoder import is_same_encoder
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Round
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.models.versions import HEADER, has_whole_model, newest_version

_FEWEST_ROWS = 10  # for a score and a calibration


@dataclass(frozen=True)
class Plan:
    settings: Labelling
    model: ModelSettings
    ledger: Ledger
    round: Round  # the one to train, or else the last one
    trains: bool
    asks: bool
    has_news: bool = True  # labels or settings that the last round's network did not learn from
    values: Values = field(default_factory=dict)

    @property
    def cross_validates(self) -> bool:
        """Where labels were brought in, and next to none were held out."""
        n_training, n_held_out = len(self.ledger.training), len(self.ledger.held_out)
        return n_training >= _FEWEST_ROWS and n_held_out < min(_FEWEST_ROWS, n_training / 10)

    @property
    def n_next(self) -> int:
        """How many training labels another batch would bring."""
        size = self.settings.query_size or Labelling().query_size
        return max(1, round(size * (1 - self.settings.held_out_share)))


def plan_round(
    desk: Desk,
    scheme: Scheme,
    settings: Labelling,
    model: ModelSettings,
    imported: Values | None = None,
    claims_later: bool = False,
) -> Plan:
    """Only a desk with the claim trains, or one that will claim before it saves and commits.

    `imported` are the slots' values that came with the labels.
    """
    ledger = Ledger(desk.store, scheme.for_project(settings.out_of_scope, model.multi_intent))
    values = ledger.scheme.known_values(imported or {})
    state = digest(
        ledger.state,
        [ledger.offered.intents, values],
        [model.encoder, model.changes()],
        [settings.train_on_held_out, settings.target_precision, settings.seed],
    )
    last = ledger.rounds[-1] if ledger.rounds else Round(0, "")
    may_train = settings.train and (desk.has_claim or claims_later) and bool(ledger.training)
    trains = may_train and not (last.state == state and _is_saved(last, desk, model))
    asks = settings.query_size > 0 and ledger.wants_batch(settings.query_size)
    round_ = Round(last.number + 1, state) if trains else last
    return Plan(settings, model, ledger, round_, trains, asks, last.state != state, values)


def _is_saved(round_: Round, desk: Desk, model: ModelSettings) -> bool:
    """The page may have committed it without saving its model."""
    if not has_whole_model(desk.model):
        return False
    about = json.loads((newest_version(desk.model) / HEADER).read_bytes())["about"]
    return (
        about.get("round", 0) >= round_.number
        and RoundModel.is_whole(desk.round_model(round_.number))
        and is_same_encoder(model.encoder, desk, round_.number)
    )
