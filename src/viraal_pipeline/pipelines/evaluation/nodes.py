import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.names import same_name
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.corpus.values import Values, each_value, gathered
from viraal_pipeline.evaluation.by_label import label_scores
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.evaluation.savings import label_savings
from viraal_pipeline.evaluation.scope import scope_scores
from viraal_pipeline.evaluation.summary import COUNTS, SCORES
from viraal_pipeline.experiments.design import Experiment
from viraal_pipeline.experiments.trial import load_trials
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.models.labels import Task
from viraal_pipeline.pipelines.stage import Group, LabInputs, check_follows, open_lab
from viraal_pipeline.runtime.values import Values as Lookup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from viraal_pipeline.learning.model import Model

logger = logging.getLogger(__name__)

_MODEL = ["corpus", "recipe", "task", "loss", "strategy", "initial", "seed", "round", "n_labelled"]
_COSTS = ["n_validation", "n_words", *COUNTS]
_ORIGIN = [
    "train_seconds",
    "features",
    "initial_strategy",
    "trial",
    "name",
    "model_key",
    "corpus_hash",
]


def score_models(
    trials: pd.DataFrame,
    models: pd.DataFrame,
    initial_sets: pd.DataFrame,
    queried_ids: pd.DataFrame,
    all_labels: list[Utterance],
    test: list[Utterance],
    **given: Unpack[LabInputs],
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Each model's test scores, scores by label and loss curves; and those whose scoring failed."""
    check_follows(trials, models, "querying")
    check_follows(trials, initial_sets, "regimes")
    trained = models[models["error"].isna()]
    if trained.empty:
        raise InputError("No model was trained, so there is nothing to score")
    lab, keys = open_lab(models, None, **given), list(trained["model_key"])
    trained = trained.astype(dict.fromkeys(["n_labelled", *_COSTS], int))
    lab.take_labels(all_labels)
    lab.restore(keys, load_trials(trials, initial_sets, queried_ids))
    rows = trained.to_dict("records")
    results, labels, losses, unscored = [], [], [], []
    for row, guesses in zip(rows, lab.predict(keys, test), strict=True):
        if isinstance(guesses, str):
            unscored.append(row | {"error": f"scoring failed: {guesses}"})
            continue
        predicted = [guess.applied_to(text) for guess, text in zip(guesses, test, strict=True)]
        scope = scope_scores(test, predicted, [guess.in_scope for guess in guesses])
        if scope and scope.n_out_of_scope:
            row |= {"in_scope_accuracy": scope.in_scope_accuracy, "auroc": scope.auroc}
        results.append(row | score(test, predicted))
        which = {column: row[column] for column in _MODEL}
        labels += [which | each for each in label_scores(test, predicted)]
        losses += [(row["trial"], row["round"], *point) for point in lab.losses(row["model_key"])]
    if not results:
        raise InputError(
            "No model was scored. {name}, round {round}: {error}".format(**unscored[0])
        )
    return (
        pd.DataFrame(results, columns=[*_MODEL, *_COSTS, *SCORES, *_ORIGIN]),
        pd.DataFrame(
            labels, columns=[*_MODEL, "kind", "label", "precision", "recall", "f1", "support"]
        ),
        pd.DataFrame(losses, columns=["trial", "round", "loss", "step", "value"]),
        pd.DataFrame(unscored, columns=["trial", "name", "round", "error"]),
    )


def count_savings(results: pd.DataFrame, experiment: Group) -> pd.DataFrame:
    targets = Experiment.parse(experiment, "experiment").targets
    return label_savings(results, targets.model_dump(exclude_none=True))


def draw_curves(summary: pd.DataFrame) -> "Figure":
    from viraal_pipeline.evaluation.figures import learning_curves

    return learning_curves(summary)


def train_for_serving(
    trials: pd.DataFrame,
    summary: pd.DataFrame,
    gold_labels: list[Utterance],
    experiment: Group,
    corpus_values: Values,
    label_scheme: Scheme,
    labelling: Group,
    **given: Unpack[LabInputs],
) -> Iterator["Model"]:
    """A model on all labels, for the tasks that were scored. No score has a say in it.

    It comes last, so that a long or failed training holds up no result.
    """
    if not Experiment.parse(experiment, "experiment").save_model:
        return
    from viraal_pipeline.experiments.final_model import TooFewLabels, train_final_model

    # New texts will be cut by our own splitter, so a file's tokens would teach the wrong words.
    pool, gold_labels, validation = (
        [replace(row, tokens=None) for row in rows]
        for rows in (given["pool"], gold_labels, given["validation"])
    )
    given["pool"], given["validation"] = pool, []  # it calibrates, and so must not choose the epoch
    lab, tasks = open_lab(trials, None, **given), set(summary["task"])
    task: Task = tasks.pop() if len(tasks) == 1 else "joint"
    about = dict(trials.iloc[0][["corpus", "recipe"]])
    precision = Labelling.parse(labelling, "labelling").target_precision
    try:
        model = train_final_model(lab, len(pool), gold_labels, validation, task, about, precision)
    except TooFewLabels as reason:
        logger.warning("No model is saved: %s", reason)
        return
    # The workspace's scheme may be about another corpus, whose values must not ship with this one.
    slots = {same_name(span.label) for row in gold_labels for span in row.slots or ()}
    known = [*each_value(label_scheme.values), *each_value(corpus_values)]
    yield replace(model, values=Lookup(gathered(k for k in known if same_name(k[0]) in slots)))
