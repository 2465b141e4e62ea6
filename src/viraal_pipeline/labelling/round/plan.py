"""Taking in finished labels, and deciding what this run has to do."""

from dataclasses import dataclass
from pathlib import Path

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.labelling.exchange import label_studio
from viraal_pipeline.labelling.exchange.folders import LABEL_STUDIO, HandedIn
from viraal_pipeline.labelling.exchange.intake import take_answers
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio, Unreachable
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.project_encoder import is_same_encoder
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Round
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.training.recipes import ModelSettings

_HOW_TO_LEAVE = (
    "Every round looks there for corrections; if your team has left it for good, set "
    "`left_label_studio: true` under `labelling` in conf/base/parameters.yml"
)


@dataclass(frozen=True)
class Plan:
    settings: Labelling
    model: ModelSettings
    ledger: Ledger
    handed_in: HandedIn
    n_new: int
    n_withdrawn: int
    n_given_up: int
    warnings: list[str]
    project: label_studio.Project | None  # if Label Studio takes part
    in_project: frozenset[str]  # the keys of the open tasks there
    round: Round  # the one to train, or else the last one
    trains: bool
    asks: bool


def take_in(
    desk: Desk,
    handed_in: HandedIn,
    server: LabelStudio,
    scheme: Scheme,
    settings: Labelling,
    model: ModelSettings,
) -> Plan:
    store = desk.store
    project, pulled = _pull(server, store.name, Ledger(store, scheme), settings)
    intake = take_answers(store, scheme, handed_in, pulled)

    ledger = intake.ledger
    warnings = [*handed_in.warnings, *pulled.warnings, *intake.warnings]
    given_up = [
        batch.number
        for batch, _ in ledger.open_questions()
        if settings.give_up or (settings.left_label_studio and batch.format == "label_studio")
    ]
    if given_up:
        store.give_up(set(given_up))
        ledger = Ledger(store, scheme)

    state = digest(
        ledger.state,
        [model.encoder, model.fast.model_dump(exclude_defaults=True)],
        [settings.train_on_held_out, settings.seed],
    )
    last = ledger.rounds[-1] if ledger.rounds else Round(0, "")
    is_current = (
        last.state == state
        and desk.has_model
        and RoundModel.is_whole(desk.round_model(last.number))
        and is_same_encoder(model.encoder, desk, last.number)
    )
    trains = bool(ledger.training) and not is_current
    return Plan(
        settings,
        model,
        ledger,
        handed_in,
        intake.n_new,
        intake.n_withdrawn,
        len(given_up),
        warnings,
        project,
        frozenset(pulled.open_in),
        Round(last.number + 1, state) if trains else last,
        trains,
        asks=settings.query_size > 0 and ledger.wants_batch(settings.query_size),
    )


def _pull(
    server: LabelStudio, store_name: str, ledger: Ledger, settings: Labelling
) -> tuple[label_studio.Project | None, HandedIn]:
    """Whatever the next batch's format: a task may be corrected long after it was done."""
    nothing, is_chosen = HandedIn(Path()), settings.format == "label_studio"
    if settings.left_label_studio and is_chosen:
        raise InputError(
            "labelling.format is label_studio, but labelling.left_label_studio is true"
        )
    has_answers = any(answer.source == LABEL_STUDIO for answer in ledger.answers())
    was_used = has_answers or any(batch.format == "label_studio" for batch in ledger.batches)
    if settings.left_label_studio or not (is_chosen or was_used):
        return None, nothing
    try:
        return label_studio.pull(server, store_name, settings.project, has_answers)
    except Unreachable as error:
        if is_chosen:
            raise
        message = f"{error.message}. {_HOW_TO_LEAVE}"
        if not settings.give_up:
            raise InputError(message) from None
        nothing.warnings.append(f"Work submitted in Label Studio was not taken in. {message}")
        return None, nothing
