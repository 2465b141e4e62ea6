"""`viraal evaluate`: a saved model's scores on a labelled corpus."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.read_options import read_options
from viraal_pipeline.commands.reading import EXISTING, read
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.labelling.store.scheme import Scheme, scheme_around

if TYPE_CHECKING:
    from viraal_pipeline.models.learnt import Learnt


@click.command()
@click.argument("model", type=EXISTING)
@click.argument("file", type=EXISTING)
@click.option(
    "--calibration", is_flag=True, help="Add the calibration error, and accuracy by threshold."
)
@read_options
def evaluate(model: Path, file: Path, calibration: bool, options: ReadOptions) -> None:
    """Score a saved model on a labelled corpus, as one JSON object.

    Rows whose text the model learnt from are scored apart.
    """
    gold = [row for row in read(file, options) if row.is_labelled]
    if not gold:
        raise InputError(f"{file}: holds no labelled row")
    from viraal_pipeline.evaluation.exam import reliability_of, scores_of, sit_exam
    from viraal_pipeline.learning.model import load_model
    from viraal_pipeline.models.learnt import find_exact_record
    from viraal_pipeline.models.versions import newest_version

    version = newest_version(model)
    loaded = load_model(version)
    exam = sit_exam(loaded.guess, gold, [each.renamed for each in _schemes(version, loaded.about)])
    learnt = find_exact_record(version) or loaded.learnt
    is_learnt = learnt.among([row.text for row in gold]) if learnt else [False] * len(gold)
    if note := _note(learnt, sum(is_learnt), len(gold)):
        click.echo(f"{file}: {note}", err=True)

    seen = [row for row, yes in zip(exam, is_learnt, strict=True) if yes]
    unseen = [row for row, yes in zip(exam, is_learnt, strict=True) if not yes]
    scores = scores_of(unseen)
    if seen:
        scores |= {"n_rows": len(unseen), "learnt": scores_of(seen) | {"n_rows": len(seen)}}
    if calibration:
        if not (report := reliability_of(unseen)):
            raise InputError(
                f"{file}: --calibration needs rows with every label the model gives, "
                "and that it did not learn"
            )
        scores["calibration"] = {"calibrated": loaded.calibration is not None, **report}
    click.echo(json.dumps(scores))


def _schemes(version: Path, about: dict[str, Any]) -> list[Scheme]:
    """That of the model's workspace. For a copy: the one it was trained under, then this one's."""
    if own := scheme_around(version):
        return [own]
    here = scheme_around(Path("conf"))  # any path in the current folder
    return [Scheme.parse(about.get("scheme", {})), here or Scheme()]


def _note(learnt: "Learnt | None", n_learnt: int, n_rows: int) -> str:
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
