"""What calibrating on a few held-out rows does, on the training files of four corpora.

One model a corpus. Each draw fits on a few rows that it never saw, and is judged on the others.
"""

import numpy as np

from benchmarks.common import publish
from benchmarks.quick_runs import Simulation
from benchmarks.trials import corpus
from viraal_pipeline.evaluation.confidence import calibration_error, judge
from viraal_pipeline.models.calibration import fit_calibration

N_TRAINED, N_UNSEEN, N_HELD_OUT, N_DRAWS = 320, 1500, (20, 80, 300), 100


def judged_rows(name: str) -> tuple[np.ndarray, np.ndarray]:
    unseen, pool = Simulation.of(corpus(name).gold).split(N_UNSEEN)
    learner = pool.learner()
    learner.teach(dict(enumerate(pool.gold[:N_TRAINED])))
    learner.train()
    return judge(unseen.gold, learner.guess(unseen.features))


def main() -> None:
    rows = []
    for name in "snips", "atis", "hwu64", "banking77":
        (confidences, right), rng = judged_rows(name), np.random.default_rng(0)
        for n_held_out in N_HELD_OUT:
            errors = []  # before and after, on the same rows
            for _ in range(N_DRAWS):
                fitted, judged = np.split(rng.permutation(len(right)), [n_held_out])
                raw, line = confidences[judged], fit_calibration(confidences[fitted], right[fitted])
                errors.append([calibration_error(each, right[judged]) for each in (raw, line(raw))])
            before, after = np.transpose(errors)
            figures = {"raw_error": before.mean(), "calibrated_error": after.mean()}
            spread = np.std(after - before, ddof=1)
            rows.append({"corpus": name, "n_held_out": n_held_out, **figures, "spread": spread})
    publish("calibration", rows)


if __name__ == "__main__":
    main()
