"""A whole round in plain calls, as a server would make them: no Kedro, and no MLflow."""

from contextlib import chdir, closing

import yaml

from viraal_pipeline.labelling.exchange.folders import Pool, read_labels
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.report.outcome import describe_round
from viraal_pipeline.labelling.round.answers import begin_round
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.encoded import encode_round
from viraal_pipeline.labelling.round.handout import Sheets, choose_texts, hand_out
from viraal_pipeline.labelling.round.plan import plan_round
from viraal_pipeline.labelling.round.review import review_sheets
from viraal_pipeline.labelling.round.sample import sample_pool
from viraal_pipeline.labelling.round.trained import finish_training
from viraal_pipeline.labelling.round.training import begin_training
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.scheme import SCHEME, Scheme
from viraal_pipeline.project.config import ProjectParameters


def desk_of(root):
    folders = (
        "06_models/rounds",
        "06_models/model",
        "07_model_output/to_label",
        "07_model_output/to_review",
    )
    data = root / "data"
    return Desk(LabelStore(data / "03_primary/labels.sqlite"), *(data / each for each in folders))


def parameters_of(root, labelling, model):
    local = yaml.safe_load((root / "conf/local/parameters.yml").read_text())
    fast = local["model"]["fast"] | model.get("fast", {})
    model = local["model"] | model | {"fast": fast}
    return ProjectParameters.parse(local | {"labelling": labelling, "model": model})


def play_round(root, parameters):
    """Returns what `label_round` would print."""
    settings, credentials = parameters.labelling, root / "conf/local/credentials.yml"
    server = yaml.safe_load(credentials.read_text())["label_studio"] if credentials.exists() else {}
    server, scheme, data = LabelStudio(server), Scheme.read(root / SCHEME), root / "data"
    scheme = scheme.for_project(settings.out_of_scope, parameters.model.multi_intent)
    with chdir(root), closing(desk_of(root)) as desk:
        desk.open()
        handed_in = read_labels(data / "01_raw/labels", settings.labels)
        intake = begin_round(desk, handed_in, server, scheme, settings)
        plan = plan_round(
            desk,
            scheme,
            settings,
            parameters.model,
            handed_in.lists.by_slot(desk.store.forgotten()),
        )
        sample = sample_pool(plan, Pool(data / "01_raw/pool", settings.pool))
        training = trained = None
        if sample and (plan.trains or sample.n_queried):
            encoded = encode_round(
                plan, sample, desk, parameters.compute, data / "04_feature/cache"
            )
            training = begin_training(encoded, desk)
        doubts = training.doubts() if plan.trains and settings.review_size else []
        review = Sheets(review_sheets(plan, intake, doubts, desk.to_review), desk, plan.ledger)
        review.write(desk.to_review)
        questions = choose_texts(plan, sample, training)
        if training:
            trained = finish_training(training, desk)
            questions = trained.with_guesses(questions)
        if plan.trains:
            trained.save_model(desk)
        handout = hand_out(plan, intake, questions, desk, server)
        handout.to_label.write(desk.to_label)
        outcome = describe_round(plan, intake, sample, trained, review, handout)
        if plan.trains:
            trained.commit(desk)
        return "\n".join(outcome.lines())
