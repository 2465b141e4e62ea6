"""A round beside an earlier commit's: python -m benchmarks.round_speed COMMIT [REPEATS]

Train with VAT on 500 SNIPS labels, score the other 12,584 texts and pick 100, with the features
cached. Encoding is timed apart, on 1,000 texts. Each side is a process of its own, on all cores,
with its own defaults.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import torch

from benchmarks.common import ROOT, TABLE_SEED, public_corpus, publish
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.inputs import Inputs
from viraal_pipeline.models.labels import Example
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import DEFAULT
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.recipes import FastRecipe
from viraal_pipeline.training.schedules import Training

N_LABELS, N_PICKS, N_ENCODED = 500, 100, 1000
ENGLISH = "intfloat/e5-small-v2"  # spelt out, since the earlier commit runs this file too
CPU = torch.device("cpu")


def one_round() -> None:
    pool, rng = public_corpus("snips").train, np.random.default_rng(TABLE_SEED)
    features = Inputs(pool, ROOT / ".benchmarks/features", CPU, ENGLISH)
    features = features.pool_features()
    labelled, others = np.split(rng.permutation(len(pool)), [N_LABELS])
    examples = tuple(Example.of(index, pool[index]) for index in labelled)
    started = time.monotonic()
    network, _ = Trainer(Training(FastRecipe(), "vat", TABLE_SEED, examples), features, CPU).run()
    trained = time.monotonic()
    query(network, features, others, labelled, DEFAULT, N_PICKS, rng)
    seconds = {"training": trained - started, "querying": time.monotonic() - trained}
    encoder = Encoder(ENGLISH, CPU)
    started = time.monotonic()
    encoder.encode([pool[index] for index in others[:N_ENCODED]])
    print(json.dumps({**seconds, "encoding": time.monotonic() - started}))


def timed(source: str) -> dict[str, float]:
    command = [sys.executable, "-c", "from benchmarks.round_speed import one_round; one_round()"]
    printed = subprocess.check_output(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": source})
    return json.loads(printed.splitlines()[-1])


def main(commit: str, n_repeats: str = "1") -> None:
    rows = []
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        for repeat in range(int(n_repeats)):
            before, now = timed(f"{earlier}/src"), timed(f"{ROOT}/src")
            speed = (before["training"] + before["querying"]) / (now["training"] + now["querying"])
            rows.append({"repeat": repeat, "code": commit, **before, "speed": 1.0})
            rows.append({"repeat": repeat, "code": "checkout", **now, "speed": speed})
            publish("round_speed", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
