"""The model that an experiment offers for serving, which is none of its trials'."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.utterance import Utterance, same_text
from viraal_pipeline.evaluation.confidence import MIN_ROWS, calibrate, judge
from viraal_pipeline.evaluation.summary import NO_STRATEGY
from viraal_pipeline.evaluation.threshold import advise_threshold
from viraal_pipeline.experiments.lab import Lab
from viraal_pipeline.experiments.trial import Trial
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.labels import Example, LabelSet, Loss, Task
from viraal_pipeline.models.learnt import Learnt

_SEED = 0  # whatever the grid's, so that every grid on a corpus finds the model in the cache
_SHARE_SET_ASIDE = 0.1
_ENOUGH_TO_CALIBRATE = 100


class TooFewLabels(Exception):
    def __str__(self) -> str:
        return f"it takes {2 * MIN_ROWS} texts with every kind of label to calibrate one"


def train_final_model(
    lab: Lab,
    n_pool: int,
    gold: Sequence[Utterance],
    validation: Sequence[Utterance],
    task: Task,
    about: dict[str, Any],
    target_precision: float,
) -> Model:
    """On every label of the pool. The lab and the rows must have no tokens of their own.

    It is calibrated on the validation set. Where that is too small, it borrows the map of a twin
    that did not learn some of the pool's labels.
    """
    labelled = [row for row in gold if Example.of(0, row, task)]
    labels = LabelSet.of(Example.of(0, row, task) for row in labelled)
    texts = {same_text(row.text) for row in labelled}
    aside = _set_aside(_fully_labelled(labelled, labels))
    unseen = [
        row for row in _fully_labelled(validation, labels) if same_text(row.text) not in texts
    ]
    uses_validation = len(unseen) >= max(MIN_ROWS, min(len(aside), _ENOUGH_TO_CALIBRATE))
    judged = unseen if uses_validation else aside
    if len(judged) < MIN_ROWS:
        raise TooFewLabels
    hidden = {same_text(row.text) for row in judged}
    twins_rows = [row for row in labelled if same_text(row.text) not in hidden]

    # VAT doubles the time, and what it adds comes from texts that have no label.
    loss: Loss = "vat" if len(labelled) < n_pool else "ce"
    lab.take_labels(labelled)
    # Where no row is hidden the two are one job.
    final, twin = lab.models([_unqueried(rows, task, loss) for rows in (labelled, twins_rows)])
    guesses = lab.guess(twin, judged)
    calibrated = calibrate(*judge(judged, guesses))
    assert calibrated
    about = about | {
        "task": task,
        "loss": loss,
        "seed": _SEED,
        "features": lab.inputs.reader.name,
        "n_labelled": len(labelled),
        "n_validation": len(judged) if uses_validation else 0,
        "n_calibration": calibrated.n_rows,
        "calibration_error": calibrated.error,
    }
    if advice := advise_threshold(final.network, target_precision, judged, guesses):
        about["threshold"] = advice.for_card(target_precision)
    learnt = Learnt.of(row.text for row in labelled)
    return replace(final, about=about, calibration=calibrated.calibration, learnt=learnt)


def _fully_labelled(rows: Sequence[Utterance], labels: LabelSet) -> list[Utterance]:
    """Only these can show that a whole parse is right."""
    return [
        row
        for row in rows
        if (row.intent is not None or not labels.intents)
        and (row.slots is not None or not labels.tags)
    ]


def _set_aside(rows: Sequence[Utterance]) -> list[Utterance]:
    """A tenth, or more of a small corpus, but never over half. The file's order plays no part."""
    distinct = {same_text(row.text): row for row in rows}
    n_aside = max(round(_SHARE_SET_ASIDE * len(distinct)), MIN_ROWS)
    texts = sorted(distinct, key=digest)[: min(n_aside, len(distinct) // 2)]
    return [distinct[text] for text in texts]


def _unqueried(rows: Sequence[Utterance], task: Task, loss: Loss) -> Trial:
    ids = [row.id for row in rows]
    return Trial(0, task, loss, NO_STRATEGY, "all", _SEED, 0, 0, len(ids), [ids])
