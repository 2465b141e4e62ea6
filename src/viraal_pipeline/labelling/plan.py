"""Taking in finished labels, and deciding what this run has to do."""

from dataclasses import dataclass
from pathlib import Path

from viraal_pipeline.hashing import digest
from viraal_pipeline.labelling import label_studio
from viraal_pipeline.labelling.desk import Desk
from viraal_pipeline.labelling.folders import LABEL_STUDIO, HandedIn
from viraal_pipeline.labelling.intake import take_answers
from viraal_pipeline.labelling.label_studio_api import LabelStudio, Unreachable
from viraal_pipeline.labelling.ledger import Ledger
from viraal_pipeline.labelling.records import Round
from viraal_pipeline.labelling.scheme import Scheme
from viraal_pipeline.labelling.settings import Labelling
from viraal_pipeline.training.recipes import ModelSettings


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
    project: str | None  # its title, if Label Studio takes part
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
    store, before = desk.store, Ledger(desk.store, scheme)
    project, pulled, warnings = None, HandedIn(Path()), list(handed_in.warnings)
    awaited = {batch.format for batch, _ in before.open_questions()}
    if "label_studio" in (settings.format, *awaited):
        title = settings.project or f"VirAAL {store.name}"
        is_leaving = settings.give_up and settings.format != "label_studio"
        project = None if is_leaving else title
        try:
            pulled.add(LABEL_STUDIO, label_studio.pull(server, title))
        except Unreachable as error:
            if not is_leaving:  # giving up works without the server, for a team that has left it
                raise
            warnings.append(f"Work submitted in Label Studio was not taken in. {error.message}")
    intake = take_answers(store, scheme, handed_in, pulled)

    ledger = intake.ledger
    warnings += intake.warnings
    given_up = [batch.number for batch, _ in ledger.open_questions()] if settings.give_up else []
    if given_up:
        store.give_up(set(given_up))
        ledger = Ledger(store, scheme)

    state = digest(
        ledger.state,
        [model.encoder, model.fast.model_dump(exclude_defaults=True)],
        [settings.train_on_held_out, settings.seed],
    )
    last = ledger.rounds[-1] if ledger.rounds else Round(0, "")
    is_current = last.state == state and desk.has_model and desk.round_model(last.number).exists()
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
