"""Taking answers into the store, which needs no round and waits for no training."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.labelling.exchange import label_studio
from viraal_pipeline.labelling.exchange.folders import LABEL_STUDIO, HandedIn
from viraal_pipeline.labelling.exchange.intake import Intake, take_answers
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio, Unreachable
from viraal_pipeline.labelling.round.desk import Busy, Desk
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.scheme import Scheme

_WHILE_THE_PAGE_SAVES = 3  # seconds
_HOW_TO_LEAVE = (
    "Every round looks there for corrections; if your team has left it for good, set "
    "`left_label_studio: true` under `labelling` in conf/base/parameters.yml"
)


def submit(
    desk: Desk, scheme: Scheme, handed_in: HandedIn, pulled: HandedIn | None = None
) -> Intake:
    """They are on disk when it returns, and one that comes twice counts once."""
    with desk.writing():
        return take_answers(desk.store, scheme, handed_in, pulled or HandedIn(Path()))


def begin_round(
    desk: Desk, handed_in: HandedIn, server: LabelStudio, scheme: Scheme, settings: Labelling
) -> Intake:
    """Claim the round, and store what is new in the files and in Label Studio."""
    with suppress(Busy):  # before the pull, or it could miss the tasks that another run pushes
        desk.claim(_WHILE_THE_PAGE_SAVES)
    project, pulled = _pull(server, desk.store.name, Ledger(desk.store, scheme), settings)
    intake = submit(desk, scheme, handed_in, pulled)
    if not desk.has_claim:
        stored = f"Took in {intake.n_new} new answers, which the next round learns from"
        busy = f"{desk.store.path}: another run is using it to train; try again after. {stored}."
        raise Busy("\nNote: ".join([busy, *intake.warnings]))
    given_up = [
        batch.number
        for batch, _ in intake.ledger.open_questions()
        if settings.give_up or (settings.left_label_studio and batch.format == "label_studio")
    ]
    if given_up:
        with desk.writing():
            desk.store.give_up(set(given_up))
    return replace(intake, project=project, n_given_up=len(given_up))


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
