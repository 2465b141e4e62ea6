"""What int8 and a student cost in test scores. One model for each corpus, on random labels."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import trials
from benchmarks.common import ROOT, TABLE_SEED, publish_part
from viraal_pipeline import load_model
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.exam import mark_exams
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.evaluation.summary import NO_STRATEGY
from viraal_pipeline.experiments.trial import Trial

N_LABELS, N_TO_JUDGE = {"snips": 524, "banking77": 1000}, 1000


def shuffled(corpus: str) -> list[Utterance]:
    gold = trials.corpus(corpus).gold
    return [gold[i] for i in np.random.default_rng(TABLE_SEED).permutation(len(gold))]


def saved(corpus: str) -> Path:
    if not (folder := ROOT / ".benchmarks/exports" / corpus / "torch").exists():
        data, rows = trials.corpus(corpus), shuffled(corpus)[: N_LABELS[corpus]]
        (lab := data.lab()).take_labels(rows)
        ids = [[row.id for row in rows]]
        trial = Trial(0, "joint", "vat", NO_STRATEGY, "", TABLE_SEED, 0, 0, len(data.gold), ids)
        lab.models([trial])[0].save(folder)
    return folder


def exported(corpus: str, kind: str) -> Path:
    """The student is judged on further labelled rows of the train file, which nothing learns."""
    if (out := (model := saved(corpus)).with_name(kind)).exists():
        return out
    pool, judged = model.with_name("pool.jsonl"), model.with_name("judged.jsonl")
    write_corpus(trials.corpus(corpus).pool, pool)
    write_corpus(shuffled(corpus)[-N_TO_JUDGE:], judged)
    options = ["--student", "--texts", pool, "--labelled", judged] if kind == "student" else []
    viraal = Path(sys.executable).with_name("viraal")
    subprocess.run([viraal, "export", model, out, *options], check=True)
    return out


def measure(corpus: str, kind: str) -> None:
    folder, test = exported(corpus, kind), trials.corpus(corpus).test
    (exam,) = mark_exams(test, [load_model(folder).answer(test)], [])
    about = json.loads((folder / "model.json").read_bytes()).get("export", {})
    megabytes = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    row = {"precision": about.get("precision", "float32"), "megabytes": megabytes}
    publish_part(
        "exports", pd.DataFrame([row | score(exam.gold, exam.best)]), corpus=corpus, kind=kind
    )


if __name__ == "__main__":
    for corpus in sys.argv[1:] or N_LABELS:
        for kind in ("torch", "export", "student"):
            measure(corpus, kind)
