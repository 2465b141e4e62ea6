"""`viraal evaluate`: a saved model's scores on a labelled corpus."""

import json
from pathlib import Path
from typing import Any

import click

from viraal_pipeline.commands.read_options import read_options
from viraal_pipeline.commands.reading import EXISTING, read
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.errors import InputError


@click.command()
@click.argument("model", type=EXISTING)
@click.argument("file", type=EXISTING)
@click.option(
    "--calibration", is_flag=True, help="Add the calibration error, and accuracy by threshold."
)
@read_options
def evaluate(model: Path, file: Path, calibration: bool, options: ReadOptions) -> None:
    """Score a saved model on a labelled corpus, as one JSON object."""
    gold = [row for row in read(file, options) if row.is_labelled]
    if not gold:
        raise InputError(f"{file}: holds no labelled row")
    from viraal_pipeline.evaluation.confidence import judge, reliability
    from viraal_pipeline.evaluation.metrics import score
    from viraal_pipeline.models.model import load_model

    loaded = load_model(model)
    guesses = loaded.guess(gold)
    predicted = [guess.applied_to(row) for guess, row in zip(guesses, gold, strict=True)]
    scores: dict[str, Any] = score(gold, predicted)
    if calibration:
        confidences, right = judge(gold, guesses)
        if not len(right):
            raise InputError(f"{file}: --calibration needs rows with every label the model gives")
        is_calibrated = loaded.calibration is not None
        scores["calibration"] = {"calibrated": is_calibrated, **reliability(confidences, right)}
    click.echo(json.dumps(scores))
