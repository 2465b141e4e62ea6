"""Only a node with work to do imports torch."""

from typing import TYPE_CHECKING

from viraal_pipeline.labelling.exchange.folders import HandedIn
from viraal_pipeline.labelling.exchange.intake import Intake
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.report.outcome import Outcome
from viraal_pipeline.labelling.report.page import render_page
from viraal_pipeline.labelling.round import plan as planning
from viraal_pipeline.labelling.round.answers import begin_round
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.handout import Handout, Sheets, hand_out
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.review import review_sheets
from viraal_pipeline.labelling.round.sample import Sample
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.records import Question
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.recipes import ModelSettings

if TYPE_CHECKING:
    from viraal_pipeline.labelling.round.encoded import EncodedRound
    from viraal_pipeline.labelling.round.trained import Trained
    from viraal_pipeline.labelling.round.training import Training
    from viraal_pipeline.learning.model import Model

Group = dict[str, object]  # of parameters, as Kedro hands it over


def take_in_labels(
    desk: Desk,
    handed_in: HandedIn,
    server: LabelStudio,
    scheme: Scheme,
    labelling: Group,
    model: Group,
) -> tuple[Desk, Intake]:
    """Add new finished labels to the store."""
    settings = Labelling.parse(labelling, "labelling")
    multi_intent = ModelSettings.parse(model, "model").multi_intent
    scheme = scheme.for_project(settings.out_of_scope, multi_intent)
    return desk, begin_round(desk, handed_in, server, scheme, settings)


def plan_round(desk: Desk, intake: Intake, scheme: Scheme, labelling: Group, model: Group) -> Plan:
    """Read the store as it stands, and decide whether to train and to ask."""
    settings = Labelling.parse(labelling, "labelling"), ModelSettings.parse(model, "model")
    values = intake.handed_in.lists.by_slot(desk.store.forgotten())
    return planning.plan_round(desk, scheme, *settings, values)


def encode_texts(
    plan: Plan, sample: Sample | None, desk: Desk, workbench: Workbench, compute: Group
) -> "EncodedRound | None":
    """Encode the labelled texts and the candidates, unless the cache has them."""
    if not (sample and (plan.trains or sample.n_queried)):
        return None
    from viraal_pipeline.labelling.round.encoded import encode_round

    return encode_round(plan, sample, desk, Compute.parse(compute, "compute"), workbench.cache)


def train_round(encoded: "EncodedRound | None", desk: Desk) -> "Training | None":
    """Train with VAT on the labels and candidates. A spare core takes the other trainings."""
    if not encoded:
        return None
    from viraal_pipeline.labelling.round.training import begin_training

    return begin_training(encoded, desk)


def find_labels_to_review(
    plan: Plan, intake: Intake, training: "Training | None", desk: Desk
) -> tuple[Sheets, Sheets]:
    """List the conflicts, and the labels most likely to be wrong."""
    doubts = training.doubts() if training and plan.trains and plan.settings.review_size else []
    sheets = Sheets(review_sheets(plan, intake, doubts, desk.to_review), desk, plan.ledger)
    return sheets, sheets


def finish_model(
    training: "Training | None", chosen: list[Question], desk: Desk
) -> "tuple[Trained | None, Model | None, list[Question]]":
    """Score and calibrate the model on rows that it has not seen, and guess the chosen texts."""
    if not training:
        return None, None, chosen
    from viraal_pipeline.labelling.round.trained import finish_training

    trained = finish_training(training, desk)
    return trained, trained.model, trained.with_guesses(chosen)


def hand_out_batch(
    plan: Plan, intake: Intake, questions: list[Question], desk: Desk, server: LabelStudio
) -> tuple[Desk, Handout, Sheets]:
    """Add the batch to the store, and put every open row in a sheet or in Label Studio."""
    handout = hand_out(plan, intake, questions, desk, server)
    return desk, handout, handout.to_label


def report_round(outcome: Outcome) -> tuple[Plan, str]:
    """Make the round's page, the last thing to be saved before the commit."""
    return outcome.plan, render_page(outcome) if outcome.has_page else ""


def commit_round(plan: Plan, trained: "Trained | None", desk: Desk) -> Desk:
    """Record the round in the store, now that its model, sheets and report are saved."""
    if trained and plan.trains:
        trained.commit(desk)
    return desk
