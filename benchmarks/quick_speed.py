"""The time and memory of `teach` then `query`, ten labels at a time, beside a full training's.

The pool is SNIPS's. The large one repeats it, and its copies share their words' vectors.
"""

import resource
import time
from dataclasses import replace

import numpy as np

from benchmarks.common import publish
from benchmarks.quick_runs import Simulation
from benchmarks.trials import corpus
from viraal_pipeline.models.features import starts_of
from viraal_pipeline.models.network import Network

N_STEPS, BATCH = 10, 10


def repeated(once: Simulation, size: int) -> Simulation:
    rows, features = np.arange(size) % len(once.gold), once.features
    lengths = features.lengths[rows]
    starts = starts_of(lengths)
    words = np.arange(starts[-1]) + np.repeat(features.starts[rows] - starts[:-1], lengths)
    texts = {name: getattr(features, name)[rows] for name in ("sentences", "guide", "spellings")}
    features = replace(features, word_rows=features.word_rows[words], starts=starts, **texts)
    return Simulation([once.gold[row] for row in rows], features, once.names)


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def measure(pool: Simulation, n_labels: int, network: Network) -> dict:
    """With a network to correct, as at the page, which is the slower case."""
    learner, rng, before, seconds = pool.learner(), np.random.default_rng(0), peak_gb(), []
    pool.label(learner, n_labels, "random", rng)
    learner.adopt(network)
    for _ in range(1 + N_STEPS):
        started = time.perf_counter()
        pool.label(learner, BATCH, "default", rng)
        seconds.append(time.perf_counter() - started)
    return {
        "texts": len(pool.gold),
        "labels": n_labels,
        "first_seconds": seconds[0],
        "median_seconds": np.median(seconds[1:]),
        "most_seconds": max(seconds[1:]),
        "before_gb": before,
        "peak_gb": peak_gb(),
    }


def main() -> None:
    once = Simulation.of(corpus("snips").gold)
    learner = once.learner()
    once.label(learner, 1000, "random", np.random.default_rng(0))
    started = time.perf_counter()
    learner.train()
    training_seconds = time.perf_counter() - started
    assert learner.network
    rows = [
        measure(repeated(once, n_texts), n_labels, learner.network)
        for n_texts, n_labels in ((13_000, 1000), (1_000_000, 10_000))
    ]
    rows[0]["training_seconds"] = training_seconds
    publish("quick_speed", rows)


if __name__ == "__main__":
    main()
