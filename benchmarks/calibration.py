"""What calibrating on a round's held-out rows does, on the validation data of four corpora.

One VAT model a corpus. Each draw fits on a few validation rows, and is judged on the others.
"""

import numpy as np
import torch

from benchmarks.common import publish
from benchmarks.validation import BUDGETS, Tuning
from viraal_pipeline.evaluation.confidence import calibration_error, judge
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.calibration import fit_calibration

N_TRAINED, N_HELD_OUT, N_DRAWS = 320, 80, 200


def main() -> None:
    torch.set_num_threads(1)
    rows = []
    for name in BUDGETS:
        tuning, rng = Tuning.of(name), np.random.default_rng(0)
        labelled = rng.permutation(len(tuning.pool))[:N_TRAINED].tolist()
        learner = tuning.train(FastRecipe(), "vat", 0, labelled)
        confidences, right = judge(tuning.held_out, learner.guess(tuning.held_out_features))
        errors = []
        for _ in range(N_DRAWS):
            fitted, judged = np.split(rng.permutation(len(right)), [N_HELD_OUT])
            calibration = fit_calibration(confidences[fitted], right[fitted])
            errors.append(calibration_error(calibration(confidences[judged]), right[judged]))
        rows.append(
            {
                "corpus": name,
                "raw_error": calibration_error(confidences, right),
                "calibrated_error": np.mean(errors),
                "spread": np.std(errors, ddof=1),
            }
        )
        publish("calibration", rows)


if __name__ == "__main__":
    main()
