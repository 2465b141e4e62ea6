from collections.abc import Iterator
from typing import Any

import pandas as pd

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.errors import InputError
from viraal_pipeline.evaluation.metrics import METRICS, label_scores, score
from viraal_pipeline.evaluation.savings import label_savings
from viraal_pipeline.experiments.design import Experiment
from viraal_pipeline.pipelines.stage import check_follows, open_lab

_MODEL = ["corpus", "recipe", "task", "loss", "strategy", "initial", "seed", "round", "n_labelled"]
_COSTS = ["n_validation", "n_words"]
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
    trials: pd.DataFrame, models: pd.DataFrame, test: list[Utterance], **lab_inputs: Any
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Each model's test scores, scores by label and loss curves; and those whose scoring failed."""
    check_follows(trials, models, "querying")
    trained = models[models["error"].isna()].astype(dict.fromkeys(["n_labelled", *_COSTS], int))
    if trained.empty:
        raise InputError("No model was trained, so there is nothing to score")
    lab = open_lab(models, **lab_inputs)
    rows = trained.to_dict("records")
    results, labels, losses, unscored = [], [], [], []
    for row, predicted in zip(rows, lab.predict(list(trained["model_key"]), test), strict=True):
        if isinstance(predicted, str):
            unscored.append(row | {"error": f"scoring failed: {predicted}"})
            continue
        results.append(row | score(test, predicted))
        which = {column: row[column] for column in _MODEL}
        labels += [which | each for each in label_scores(test, predicted)]
        losses += [(row["trial"], row["round"], *point) for point in lab.losses(row["model_key"])]
    if not results:
        raise InputError(
            "No model was scored. {name}, round {round}: {error}".format(**unscored[0])
        )
    return (
        pd.DataFrame(results, columns=[*_MODEL, *_COSTS, *METRICS, *_ORIGIN]),
        pd.DataFrame(
            labels, columns=[*_MODEL, "kind", "label", "precision", "recall", "f1", "support"]
        ),
        pd.DataFrame(losses, columns=["trial", "round", "loss", "step", "value"]),
        pd.DataFrame(unscored, columns=["trial", "name", "round", "error"]),
    )


def count_savings(results: pd.DataFrame, experiment: dict[str, Any]) -> pd.DataFrame:
    targets = Experiment.parse(experiment, "experiment").targets
    return label_savings(results, targets.model_dump(exclude_none=True))


def draw_curves(summary: pd.DataFrame) -> Any:
    from viraal_pipeline.evaluation.figures import learning_curves

    return learning_curves(summary)


def keep_model(trials: pd.DataFrame, models: pd.DataFrame, **lab_inputs: Any) -> Iterator[Any]:
    """The last arm's last round on the first seed, fixed before any score is known.

    It stays uncalibrated: the only other labels that it counts have chosen its weights.
    """
    check_follows(trials, models, "querying")
    first_seed = models[models["seed"] == models["seed"].min()]
    rounds = first_seed[first_seed["trial"] == first_seed["trial"].max()]
    if rounds["error"].isna().all():
        row = rounds.sort_values("round").to_dict("records")[-1]
        about = {column: row[column] for column in (*_MODEL, "features")}
        yield open_lab(models, **lab_inputs).model(row["model_key"], about)
