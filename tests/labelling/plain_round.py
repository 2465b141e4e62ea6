"""A whole round in plain calls, as a server would make them: no Kedro, and no MLflow."""

from contextlib import chdir, closing
from datetime import UTC, datetime

import yaml

from viraal_pipeline.labelling.exchange.folders import Pool, read_labels
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.report.assessment import assess
from viraal_pipeline.labelling.report.outcome import describe_round
from viraal_pipeline.labelling.round.answers import begin_round
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.encoded import encode_round
from viraal_pipeline.labelling.round.handout import Sheets, choose_texts, hand_out
from viraal_pipeline.labelling.round.plan import plan_round
from viraal_pipeline.labelling.round.review import review_sheets
from viraal_pipeline.labelling.round.sample import sample_pool
from viraal_pipeline.labelling.round.trained import train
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
    with chdir(root), closing(desk_of(root)) as desk:
        desk.open()
        handed_in = read_labels(data / "01_raw/labels", settings.labels)
        intake = begin_round(desk, handed_in, server, scheme, settings)
        plan = plan_round(desk, scheme, settings, parameters.model)
        sample = sample_pool(plan, Pool(data / "01_raw/pool", settings.pool))
        trained, assessment, doubts = None, None, []
        if sample and (plan.trains or sample.n_queried):
            encoded = encode_round(
                plan, sample, desk, parameters.compute, data / "04_feature/cache"
            )
            trained = train(plan, encoded, desk)
        if plan.trains:
            trained.model.save(desk.model / f"{datetime.now(UTC):%Y-%m-%dT%H.%M.%S.%fZ}/model")
            answers = trained.held_out_answers(plan.ledger, desk)
            assessment = assess(plan.ledger.held_out, answers, plan.n_next)
            doubts = trained.doubts() if settings.review_size else []
        review = Sheets(review_sheets(plan, intake, doubts, desk.to_review), desk, plan.ledger)
        review.write(desk.to_review)
        handout = hand_out(plan, intake, choose_texts(plan, sample, trained), desk, server)
        handout.to_label.write(desk.to_label)
        outcome = describe_round(plan, intake, sample, trained, assessment, review, handout)
        if plan.trains:
            trained.commit(plan, desk)
        return "\n".join(outcome.lines())
