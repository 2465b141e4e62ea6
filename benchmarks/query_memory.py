"""The peak memory of a query over 50,000 texts, in a process of its own for each strategy.

The pool is SNIPS's, repeated. The peak counts all: Python, torch and the pool's features.
"""

import multiprocessing
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import ROOT, public_corpus, publish
from viraal_pipeline import Learner
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.features import Features, starts_of
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.languages import ENGLISH
from viraal_pipeline.models.packing import pack, unpack
from viraal_pipeline.querying.registry import STRATEGIES

N_TEXTS, N_LABELS, N_PICKS = 50_000, 500, 100
CPU = torch.device("cpu")


def save_pool(folder: Path) -> tuple[Example, ...]:
    pool = public_corpus("snips").train
    once = FeatureCache(Encoder(ENGLISH, CPU), pool, ROOT / ".benchmarks/features").pool_features()
    indices = np.arange(N_TEXTS + N_LABELS) % len(pool)
    table = once.table[np.concatenate([once.rows_of(index) for index in indices])]
    starts = starts_of(once.lengths[indices])
    features = Features(table, np.arange(len(table)), starts, once.sentences[indices])
    (folder / "pool.safetensors").write_bytes(pack(None, features.arrays()))
    return tuple(Example.of(index, row) for index, row in enumerate(pool[:N_LABELS]))


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def one_query(folder: Path, examples: tuple[Example, ...], strategy: str) -> dict:
    features = Features.from_arrays(
        unpack(folder / "pool.safetensors")[1]
    )  # as the cache loads them
    learner = Learner(FastRecipe(steps=50), features, "cpu")
    learner.teach(examples)
    learner.train("ce")
    before = peak_gb()
    learner.query(N_PICKS, strategy)
    return {"strategy": strategy, "before_gb": before, "peak_gb": peak_gb()}


def main() -> None:
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        folder = Path(name)
        examples = fresh.submit(save_pool, folder).result()
        rows = [fresh.submit(one_query, folder, examples, each).result() for each in STRATEGIES]
    publish("query_memory", rows)


if __name__ == "__main__":
    main()
