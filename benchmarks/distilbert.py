"""A fine-tuned DistilBERT beside our model, on the same random labels: scores and CPU time.

The official validation set stops it, so it uses more labels than we. The clock leaves out loading
and scoring on both sides, and the epochs after its best. Resumes from the rows that it has saved.
"""

import time
from collections.abc import Iterator

import torch

from benchmarks.common import TABLE_SEED, public_corpus, publish, published, random_labels
from benchmarks.joint_distilbert import JointDistilBert
from viraal_pipeline import Learner
from viraal_pipeline.corpus.splits import Splits
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.languages import ENGLISH

BUDGETS = {"snips": 524, "atis": 448}
LEARNING_RATES = (5e-5, 1e-4, 2e-4)
EPOCHS_A_CHECK, PATIENCE = 2, 2
OUR_RUNS = [("ce", 100), ("ce", 200), ("ce", 400), ("ce", None), ("vat", None)]  # loss, steps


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
    return {"model": "distilbert", "learning_rate": learning_rate, **best, **scores}


def ours(corpus: Splits, labelled: list[Utterance]) -> Iterator[dict]:
    """CE encodes the labelled texts alone, and VAT the whole pool."""
    encoder = Encoder(ENGLISH, torch.device("cpu"))
    scored = [(rows, encoder.encode(rows)) for rows in (corpus.valid, corpus.test)]
    examples = tuple(Example.of(index, row) for index, row in enumerate(labelled))
    ids = {row.id for row in labelled}
    for loss, steps in OUR_RUNS:
        others = [row for row in corpus.train if row.id not in ids] if loss == "vat" else []
        started = time.process_time()
        learner = Learner(FastRecipe(steps=steps), encoder.encode(labelled + others), "cpu")
        learner.teach(examples)
        history = learner.train(loss, TABLE_SEED)
        seconds = time.process_time() - started
        valid, test = (
            score(rows, [b.applied_to(r) for b, r in zip(learner.guess(read), rows, strict=True)])
            for rows, read in scored
        )
        about = {"model": loss, "steps": history.step, "cpu_seconds": seconds}
        yield {**about, "validation": valid["frame_accuracy"], **test}


def main() -> None:
    torch.set_num_threads(1)
    rows = published("distilbert")
    for name, n_labels in BUDGETS.items():
        corpus = public_corpus(name)
        labelled = random_labels(corpus, n_labels)
        about = {"corpus": name, "n_labelled": n_labels}
        saved = [row for row in rows if row["corpus"] == name]
        if not saved:
            rows += [about | outcome for outcome in ours(corpus, labelled)]
            publish("distilbert", rows)
        torch.set_flush_denormal(True)  # as our trainer does
        for rate in LEARNING_RATES:
            if all(row.get("learning_rate") != rate for row in saved):
                rows.append(about | until_plateau(corpus, labelled, rate))
                publish("distilbert", rows)


if __name__ == "__main__":
    main()
