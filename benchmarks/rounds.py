"""What rounds say of their own models, beside what texts that they never had show.

`cold` labels a real bot's traffic from nothing, and `imported` brings in labels of SNIPS. The
corpora's labels stand in for annotators.
"""

import contextlib
import io
import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from kedro.framework.session import KedroSession
from kedro.framework.startup import bootstrap_project

from benchmarks.common import (
    ROOT,
    TABLE_SEED,
    mirror,
    public_corpus,
    publish,
    random_labels,
    scratch_workspace,
)
from viraal_pipeline import load_model, read_corpus
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE, with_usual_intents
from viraal_pipeline.corpus.utterance import Utterance, text_key
from viraal_pipeline.evaluation.confidence import calibration_error, judge
from viraal_pipeline.evaluation.intervals import score_interval
from viraal_pipeline.evaluation.metrics import score, tallies
from viraal_pipeline.evaluation.scope import scope_scores
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.models.inference import Guess

SEEDS = range(TABLE_SEED, TABLE_SEED + 3)
N_BATCHES, N_UNSEEN = 3, 300
N_IMPORTED, N_POOL, N_RESAMPLES = 320, 2000, 1000
CACHE = ROOT / "data/04_feature/rounds"
Rows = Sequence[Utterance]


@contextlib.contextmanager
def project(pool: Rows) -> Iterator[Path]:
    with scratch_workspace() as workspace, contextlib.chdir(workspace):
        CACHE.mkdir(parents=True, exist_ok=True)
        (workspace / "data/04_feature").mkdir(exist_ok=True)
        (workspace / "data/04_feature/cache").symlink_to(CACHE)
        write_corpus([row.without_labels() for row in pool], Path("data/01_raw/pool/chats.jsonl"))
        bootstrap_project(workspace)
        yield workspace / "data"


def label_round(**labelling: object) -> None:
    with (
        contextlib.redirect_stdout(io.StringIO()),
        KedroSession.create(Path.cwd(), runtime_params={"labelling": labelling}) as session,
    ):
        session.run(pipeline_names=["label_round"])


def judged(data: Path, unseen: Rows) -> tuple[dict, list[Utterance]]:
    """The saved model's card and its scores, and its answers."""
    model = load_model(data / "06_models/model")
    guesses = replace(model, calibration=None).guess(unseen)
    answers, card = list(map(Guess.applied_to, guesses, unseen)), model.about
    confidences, right = judge(unseen, guesses)
    row = {
        "raw_error": calibration_error(confidences, right),
        "calibrated_error": calibration_error(model.calibration(confidences), right),
    }
    for metric, value in score(unseen, answers).items():
        if metric in card["score"]:
            row |= {f"reported_{metric}": card["score"][metric]["value"], metric: value}
    if any(each.intent == OUT_OF_SCOPE for each in unseen):
        advised, in_scope = card["threshold"], [guess.in_scope for guess in guesses]
        (at,) = scope_scores(unseen, answers, in_scope, [advised["value"]]).curve
        row |= {"reported_precision": advised["precision"], "precision": at.precision}
        row |= {"reported_coverage": advised["coverage"], "coverage": at.coverage}
    return row, answers


def cold() -> None:
    traffic = with_usual_intents(
        read_corpus(mirror() / "hint3/curekart_test.csv"), ["NO_NODES_DETECTED"]
    )
    gold, results = {text_key(row.text): row for row in traffic}, []
    shuffled = [*gold.values()]
    np.random.default_rng(TABLE_SEED).shuffle(shuffled)
    unseen, pool = shuffled[:N_UNSEEN], shuffled[N_UNSEEN:]
    for seed in SEEDS:
        with project(pool) as data:
            store = LabelStore(data / "03_primary/labels.sqlite")
            for number in range(N_BATCHES):
                label_round(seed=seed)
                answers = [gold[each.key] for each in store.batches()[number].questions]
                write_corpus(answers, data / f"01_raw/labels/{number}.jsonl")
            label_round(seed=seed, query_size=0)
            asked = [
                (b.number, q, gold[q.key].intent) for b in store.batches() for q in b.questions
            ]
            row = judged(data, unseen)[0]
        intents = {
            "first_batch": [intent for n, q, intent in asked if n == 1 and not q.held_out],
            "queried": [intent for n, q, intent in asked if n > 1 and not q.held_out],
            "held_out": [intent for _, q, intent in asked if q.held_out],
            "pool": [each.intent for each in pool],
        }
        for name, found in intents.items():
            row[f"out_of_scope_{name}"] = fmean(intent == OUT_OF_SCOPE for intent in found)
        row["n_met"] = len({intent for *_, intent in asked} - {OUT_OF_SCOPE})
        row["n_intents"] = len({*intents["pool"]} - {OUT_OF_SCOPE})
        results.append({"seed": seed, **row})
        publish("rounds_cold", results)


def imported() -> None:
    corpus, results = public_corpus("snips"), []
    test = [replace(row, tokens=None) for row in corpus.test]  # raw text, as `predict` gets it
    pool = random_labels(corpus, N_POOL)
    for seed in SEEDS:
        with project(pool) as data:
            chosen = np.random.default_rng(seed).choice(N_POOL, N_IMPORTED, replace=False)
            write_corpus([pool[i] for i in chosen], data / "01_raw/labels/old.jsonl")
            label_round(seed=seed, query_size=0)
            row, answers = judged(data, test)
        results.append({"seed": seed, **row})
        publish("rounds_imported", results)
    publish("interval_coverage", coverage(test, answers))


def coverage(test: Rows, predicted: Rows) -> list[dict]:
    """The test set stands for the population, and each resample for the held-out rows."""
    rng, truths, rows = np.random.default_rng(0), score(test, predicted), []
    for metric, counts in tallies(test, predicted).items():
        for n_held_out in (20, 80, 200):
            samples = rng.integers(len(test), size=(N_RESAMPLES, n_held_out))
            intervals = [score_interval(counts[sample]) for sample in samples]
            covered = np.mean([each.low <= truths[metric] <= each.high for each in intervals])
            rows.append({"metric": metric, "n_held_out": n_held_out, "covered": covered})
    return rows


if __name__ == "__main__":
    logging.disable(logging.INFO)
    {"cold": cold, "imported": imported}[sys.argv[1]]()
