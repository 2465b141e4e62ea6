"""Taking in finished labels, and deciding what this run has to do."""

from dataclasses import dataclass
from pathlib import Path

from viraal_pipeline.hashing import digest
from viraal_pipeline.labelling import label_studio
from viraal_pipeline.labelling.desk import Desk
from viraal_pipeline.labelling.folders import LABEL_STUDIO, HandedIn
from viraal_pipeline.labelling.label_studio_api import LabelStudio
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
    n_given_up: int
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
    store, project, pulled = desk.store, None, HandedIn(Path())
    awaited = {batch.format for batch, _ in Ledger(store, scheme).open_questions()}
    # Giving up works without the server, for a team that has left it.
    if settings.format == "label_studio" or ("label_studio" in awaited and not settings.give_up):
        project = settings.project or f"VirAAL {store.name}"
        pulled.add(LABEL_STUDIO, label_studio.pull(server, project))
    n_new = store.add_answers([*pulled.answers, *handed_in.answers])

    ledger = Ledger(store, scheme)
    given_up = [batch.number for batch, _ in ledger.open_questions()] if settings.give_up else []
    if given_up:
        store.give_up(set(given_up))
        ledger = Ledger(store, scheme)

    state = digest(
        [ledger.last_answer, len(ledger.forgotten), scheme.rename_intents, scheme.rename_slots],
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
        n_new,
        len(given_up),
        project,
        frozenset(pulled.open_in),
        Round(last.number + 1, state) if trains else last,
        trains,
        asks=settings.query_size > 0 and ledger.wants_batch,
    )
