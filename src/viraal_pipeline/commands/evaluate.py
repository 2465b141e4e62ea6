"""`viraal evaluate`: a saved model's scores on a labelled corpus."""

import json
from operator import itemgetter
from pathlib import Path
from typing import Any

import click

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.answer_options import out_of_scope_option, threshold_option
from viraal_pipeline.commands.exams import show, sit
from viraal_pipeline.commands.reading import EXISTING, read_options
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.evaluation.by_label import confusions, label_scores
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.models.learnt import Learnt


@click.command()
@click.argument("model", type=EXISTING)
@click.argument("file", type=EXISTING)
@click.option("--by-label", is_flag=True, help="Add each intent's and slot's scores and errors.")
@click.option(
    "--calibration", is_flag=True, help="Add the calibration error, and accuracy by confidence."
)
@out_of_scope_option
@threshold_option
@read_options
def evaluate(
    model: Path,
    file: Path,
    by_label: bool,
    calibration: bool,
    out_of_scope: tuple[str, ...],
    threshold: float | None,
    options: ReadOptions,
) -> None:
    """Score a saved model on a labelled corpus, as one JSON object.

    Rows whose text the model learnt from are scored apart. Tables go to standard error.
    """
    (sitting,) = sit([model], file, options, out_of_scope, threshold)
    n_rows, learnt = len(sitting.exam.gold), sitting.learnt_rows()
    if note := _note(sitting.learnt, len(learnt), n_rows):
        click.echo(f"{file}: {note}", err=True)
    exam = sitting.exam.only([row for row in range(n_rows) if row not in learnt])
    scores: dict[str, Any] = score(exam.gold, exam.predicted)
    if learnt:
        seen = sitting.exam.only(sorted(learnt))
        apart = score(seen.gold, seen.predicted) | {"n_rows": len(learnt)}
        scores |= {"n_rows": len(exam.gold), "learnt": apart}
    scope = exam.scope(sitting.advised_threshold)
    if scope and (scope["n_out_of_scope"] or out_of_scope or threshold is not None):
        scores["scope"] = scope
    if out_of_scope and not (scope and scope["n_out_of_scope"]):
        click.echo(f"{file}: no scored row has the intent {' or '.join(out_of_scope)}", err=True)
    if calibration:
        if not (report := exam.reliability()):
            raise InputError(
                f"{file}: --calibration needs rows with every label the model gives, "
                "and that it did not learn"
            )
        scores["calibration"] = {"calibrated": sitting.is_calibrated, **report}
    if by_label:
        scores["by_label"] = label_scores(exam.gold, exam.predicted)
        scores["confusions"] = confusions(exam.gold, exam.predicted)
    click.echo(json.dumps(scores))
    _show_tables(scores)


def _show_tables(scores: dict[str, Any]) -> None:
    for kind in "intent", "slot":
        rows = [row for row in scores.get("by_label", ()) if row["kind"] == kind]
        keys = ["label", "precision", "recall", "f1", "support"]
        weakest_first = ([row[key] for key in keys] for row in sorted(rows, key=itemgetter("f1")))
        columns = [kind.title(), "Precision", "Recall", "F1", "Count"]
        show(f"Each {kind}, the weakest first", columns, weakest_first)
    errors = (
        (each["count"], each["kind"], each["true"], each["guessed"], _example(each["examples"][0]))
        for each in scores.get("confusions", ())
    )
    show("The commonest confusions", ["Count", "Kind", "True", "Guessed", "Example"], errors)
    if scope := scores.get("scope"):
        keys = ["n_in_scope", "n_out_of_scope", "in_scope_accuracy", "auroc"]
        columns = ["In scope", "Out of scope", "Accuracy in scope", "AUROC"]
        show("Scope", columns, [[scope[key] for key in keys]])
        names = {scope["advised_threshold"]: ", advised"}
        curve = (
            (f"{threshold:g}{names.get(threshold, '')}", *figures)
            for threshold, *figures in map(dict.values, scope["curve"])
        )
        show("Rejecting by in_scope", ["Threshold", "Accuracy", "Coverage", "Precision"], curve)


def _example(example: dict[str, Any]) -> str:
    if "true_value" not in example:
        return example["text"]
    true, guessed = (example[key] or "-" for key in ("true_value", "guessed_value"))
    return f"{example['text']} ({true} / {guessed})"


def _note(learnt: Learnt | None, n_learnt: int, n_rows: int) -> str:
    if not learnt:
        return (
            "this model is too old to tell which texts it learnt from. "
            "If some are in this file, the scores are too high."
        )
    if n_learnt == n_rows:
        return (
            "the model learnt from every row, so none is left to score it on. "
            "The figures under `learnt` do not say how it does on new texts."
        )
    if not n_learnt:
        return ""
    return (
        f"the model learnt from {'' if learnt.is_exact else 'about '}{n_learnt} of the {n_rows} "
        f"rows, which are scored apart, under `learnt`. The scores are of the other "
        f"{n_rows - n_learnt}."
    )
