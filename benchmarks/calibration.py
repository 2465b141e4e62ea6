"""What calibrating on a few held-out rows does, on the training files of four corpora.

One VAT model a corpus, with no guide. Each draw fits on a few rows that it never saw, and is judged
on the others.
"""

import numpy as np
import torch

from benchmarks.common import ROOT, mirrored, public_corpus, publish
from viraal_pipeline import Learner, read_corpus
from viraal_pipeline.corpus.public import CORPORA
from viraal_pipeline.evaluation.confidence import calibration_error, judge
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.calibration import fit_calibration
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.languages import ENGLISH

N_TRAINED, N_UNSEEN, N_HELD_OUT, N_DRAWS = 320, 1500, (20, 80, 300), 100


def judged_rows(name: str) -> tuple[np.ndarray, np.ndarray]:
    rows = public_corpus(name).train if name in CORPORA else read_corpus(mirrored(name, "train"))
    reader = Encoder(ENGLISH, torch.device("cpu"))
    features = FeatureCache(reader, rows, ROOT / ".benchmarks/features").pool_features()
    unseen, pool = np.split(np.random.default_rng(0).permutation(len(rows)), [N_UNSEEN])
    learner = Learner(FastRecipe(), features.take(pool))
    learner.reader = reader  # for the intents' names
    learner.teach(dict(enumerate(rows[index] for index in pool[:N_TRAINED])))
    learner.train()
    return judge([rows[index] for index in unseen], learner.guess(features.take(unseen)))


def main() -> None:
    torch.set_num_threads(1)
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
