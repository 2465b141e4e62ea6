"""DistilBERT fine-tuned on random labels, which is what most teams would do.

The official validation set stops it, so it uses more labels than we. The clock leaves out loading,
scoring, and the epochs after its best. Resumes from the rows that it has saved.
"""

import time

import torch

from benchmarks.common import public_corpus, publish, published, random_labels
from benchmarks.joint_distilbert import JointDistilBert
from viraal_pipeline.corpus.splits import Splits
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.metrics import score

BUDGETS = {"snips": 524, "atis": 448}
LEARNING_RATES = (5e-5, 1e-4, 2e-4)
EPOCHS_A_CHECK, PATIENCE = 2, 2


def until_plateau(corpus: Splits, labelled: list[Utterance], learning_rate: float) -> dict:
    model = JointDistilBert(labelled)
    best, best_weights = {"validation": -1.0}, {}
    seconds, started = 0.0, time.process_time()
    for epoch in model.fine_tune(learning_rate):
        if epoch % EPOCHS_A_CHECK:
            continue
        seconds += time.process_time() - started
        accuracy = score(corpus.valid, model.predict(corpus.valid))["frame_accuracy"]
        if accuracy > best["validation"]:
            best = {"epochs": epoch, "cpu_seconds": seconds, "validation": accuracy}
            best_weights = {name: value.clone() for name, value in model.state_dict().items()}
        elif epoch - best["epochs"] >= PATIENCE * EPOCHS_A_CHECK:
            break
        started = time.process_time()
    model.load_state_dict(best_weights)
    scores = score(corpus.test, model.predict(corpus.test))
    return {"learning_rate": learning_rate, **best, **scores}


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # as our trainer does
    rows = published("distilbert")
    for name, n_labels in BUDGETS.items():
        corpus = public_corpus(name)
        labelled = random_labels(corpus, n_labels)
        about = {"corpus": name, "n_labelled": n_labels}
        saved = [row for row in rows if row["corpus"] == name]
        for rate in LEARNING_RATES:
            if all(row["learning_rate"] != rate for row in saved):
                rows.append(about | until_plateau(corpus, labelled, rate))
                publish("distilbert", rows)


if __name__ == "__main__":
    main()
