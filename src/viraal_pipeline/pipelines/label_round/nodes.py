"""A node with nothing to do returns NOTHING, since Kedro refuses to pass on None."""

from typing import Any

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.labelling.exchange.folders import HandedIn, Pool
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.exchange.sheets import Sheet, review_sheet
from viraal_pipeline.labelling.report.assessment import assess
from viraal_pipeline.labelling.report.outcome import Outcome, describe_round
from viraal_pipeline.labelling.report.page import render_page
from viraal_pipeline.labelling.round import plan as planning
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.handout import Handout, compose_batch, hand_out
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.sample import Sample, draw_sample
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.training.recipes import ModelSettings

NOTHING: Any = ()
_QUERY_STREAM = 22


def take_in_labels(
    desk: Desk,
    handed_in: HandedIn,
    server: LabelStudio,
    scheme: Scheme,
    labelling: dict[str, Any],
    model: dict[str, Any],
) -> Plan:
    """Add new finished labels to the store, and decide whether to train and to ask."""
    settings = Labelling.parse(labelling, "labelling"), ModelSettings.parse(model, "model")
    return planning.take_in(desk, handed_in, server, scheme, *settings)


def sample_pool(plan: Plan, pool: Pool) -> Sample:
    """Draw this round's candidates, and the next batch's held-out share."""
    if not (plan.trains or plan.asks):
        return NOTHING
    ledger = plan.ledger
    sample = draw_sample(pool, ledger.never_to_ask(), plan.settings, len(ledger.batches) + 1)
    if not (sample.n_distinct or ledger.history or ledger.batches):
        left_out = "; ".join(f"{notice}: {count}" for notice, count in sample.notices.items())
        cause = left_out or "put your messages in a file there"
        raise InputError(f"{pool.folder}: nothing left to label ({cause})")
    return sample


def train_round(
    plan: Plan, sample: Sample, desk: Desk, workbench: Workbench, compute: dict[str, Any]
) -> tuple[Any, Any]:
    """Train with VAT on the labels and the candidates."""
    if not (plan.trains or (sample and sample.n_queried)):
        return NOTHING, NOTHING
    from viraal_pipeline.labelling.round.trained import train

    trained = train(plan, sample, desk, Compute.parse(compute, "compute"), workbench.cache)
    return trained, trained.model or NOTHING


def assess_round(plan: Plan, trained: Any, desk: Desk) -> Any:
    """Score this round's model, and the earlier ones, on the held-out rows."""
    if not plan.trains:
        return NOTHING
    settings = plan.settings
    n_next = (settings.query_size or Labelling().query_size) * (1 - settings.held_out_share)
    answers = trained.held_out_answers(plan.ledger, desk)
    return assess(trained.learner.held_out, answers, max(1, round(n_next)))


def find_labels_to_review(plan: Plan, trained: Any, desk: Desk) -> tuple[list[Sheet], list[Sheet]]:
    """List the conflicts, and the labels most likely to be wrong."""
    if not (plan.trains or plan.n_new):  # an answer may wait for review, and change no label
        return [], []
    from viraal_pipeline.labelling.round.doubts import find_doubts

    doubts = find_doubts(trained.learner) if plan.trains and plan.settings.review_size else []
    sheet = review_sheet(plan, [doubt.suggestion for doubt in doubts], desk.to_review)
    return ([sheet], [sheet]) if sheet else ([], [])


def write_next_batch(
    plan: Plan, sample: Sample, trained: Any, desk: Desk, server: LabelStudio
) -> tuple[Handout, list[Sheet]]:
    """Query, pre-fill the guesses, and add the held-out share."""
    batch = None
    if plan.asks and sample.n_unasked:
        settings = plan.settings
        rng = np.random.default_rng([settings.seed, _QUERY_STREAM, len(plan.ledger.batches)])
        queried = trained.pick(settings.strategy, sample.n_queried, rng) if trained else []
        batch = compose_batch(plan, queried, sample.held_out, desk, rng)
    handout = hand_out(plan, batch, desk, server)
    return handout, handout.sheets


def report_round(plan: Plan, **parts: Any) -> tuple[Outcome, str]:
    """Say what happened and what to do next."""
    outcome = describe_round(plan, **parts)
    # A report without scores would hide the last round's.
    has_page = outcome.changed and (plan.trains or not plan.ledger.rounds)
    return outcome, render_page(outcome) if has_page else ""
