"""Four batches of 100 from the raw text of SNIPS, and how well the round judges its model."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import kedro_run, public_corpus, publish, scratch_workspace
from viraal_pipeline import load_model, read_corpus
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.utterance import Utterance, same_text
from viraal_pipeline.evaluation.confidence import calibration_error, judge
from viraal_pipeline.evaluation.intervals import score_interval
from viraal_pipeline.evaluation.metrics import score, tallies
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.inference import Guess

N_BATCHES, N_SEEDS, N_RESAMPLES = 4, 3, 1000


def label_by_rounds(workspace: Path, train: list[Utterance], seed: int) -> None:
    """The gold labels stand in for annotators, and reach the product only batch by batch."""
    gold = {same_text(row.text): replace(row, tokens=None) for row in train}
    data = workspace / "data"
    (data / "01_raw/pool/snips.txt").write_text("\n".join(row.text for row in train), "utf-8")
    params = f"--params=labelling.seed={seed},labelling.review_size=0"
    for number in range(1, N_BATCHES + 1):
        kedro_run(workspace, "--pipeline=label_round", params)
        batch = read_corpus(data / f"07_model_output/to_label/batch_{number:03}.xlsx")
        answers = [gold[same_text(row.text)] for row in batch]
        write_corpus(answers, data / f"01_raw/labels/batch_{number:03}.xlsx")
    kedro_run(workspace, "--pipeline=label_round", f"{params},labelling.query_size=0")


def coverage(test: list[Utterance], predicted: list[Utterance]) -> list[dict]:
    """The test set stands for the population, and each resample for the held-out rows."""
    rng, truths, rows = np.random.default_rng(0), score(test, predicted), []
    for metric, counts in tallies(test, predicted).items():
        for n_held_out in (20, 80, 200):
            samples = rng.integers(len(test), size=(N_RESAMPLES, n_held_out))
            intervals = [score_interval(counts[sample]) for sample in samples]
            covered = np.mean([each.low <= truths[metric] <= each.high for each in intervals])
            rows.append({"metric": metric, "n_held_out": n_held_out, "covered": covered})
    return rows


def calibration_errors(model: Model, test: list[Utterance], uncalibrated: list[Guess]) -> dict:
    """Those on the test set, beside what the round made of its held-out rows."""
    confidences, right = judge(test, uncalibrated)
    return {
        "raw_error": calibration_error(confidences, right),
        "calibrated_error": calibration_error(model.calibration(confidences), right),
        "cross_fitted_error": model.about["calibration_error"],
    }


def main() -> None:
    corpus, rows = public_corpus("snips"), []
    test = [replace(row, tokens=None) for row in corpus.test]  # raw text, as `predict` gets it
    with tempfile.TemporaryDirectory() as features:  # kept from seed to seed, to encode once
        for seed in range(N_SEEDS):
            with scratch_workspace() as workspace:
                cache = workspace / "data/04_feature/cache"
                shutil.copytree(features, cache)
                label_by_rounds(workspace, corpus.train, seed)
                shutil.copytree(cache, features, dirs_exist_ok=True)
                model = load_model(workspace / "data/06_models/model")
                guesses = Model(model.recipe, model.network, model.reader, {}).guess(
                    test
                )  # uncalibrated
            predicted = [guess.applied_to(row) for guess, row in zip(guesses, test, strict=True)]
            scores = score(test, predicted) | calibration_errors(model, test, guesses)
            rows.append({"seed": seed, "n_trained": model.about["n_labelled"], **scores})
            publish("rounds", rows)
            if seed == 0:
                publish("interval_coverage", coverage(test, predicted))


if __name__ == "__main__":
    main()
