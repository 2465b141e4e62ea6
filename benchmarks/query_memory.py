"""The peak memory of a query over 50,000 texts, in a process of its own for each strategy.

The pool is SNIPS's, repeated. The peak counts all: Python, torch and the pool's features.
"""

import multiprocessing
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import ROOT, public_corpus, publish
from viraal_pipeline.models.features import Features, starts_of
from viraal_pipeline.models.inputs import Inputs
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.languages import ENGLISH
from viraal_pipeline.models.packing import pack, unpack
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import STRATEGIES
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.recipes import FastRecipe
from viraal_pipeline.training.schedules import Training

N_TEXTS, N_LABELS, N_PICKS = 50_000, 500, 100
CPU = torch.device("cpu")


def save_pool(folder: Path) -> tuple[Example, ...]:
    pool = public_corpus("snips").train
    once = Inputs(pool, ROOT / ".benchmarks/features", CPU, ENGLISH).pool_features()
    indices = np.arange(N_TEXTS + N_LABELS) % len(pool)
    table = once.table[np.concatenate([once.rows_of(index) for index in indices])]
    starts = starts_of(once.lengths[indices])
    features = Features(table, np.arange(len(table)), starts, once.sentences[indices])
    (folder / "pool.safetensors").write_bytes(pack(None, asdict(features)))
    return tuple(Example.of(index, row) for index, row in enumerate(pool[:N_LABELS]))


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def one_query(folder: Path, examples: tuple[Example, ...], strategy: str) -> dict:
    features = Features(**unpack(folder / "pool.safetensors")[1])  # as the cache loads them
    network, _ = Trainer(Training(FastRecipe(steps=50), "ce", 0, examples), features, CPU).run()
    before = peak_gb()
    labelled, others = np.split(np.arange(len(features)), [N_LABELS])
    query(network, features, others, labelled, strategy, N_PICKS, np.random.default_rng(0))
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
