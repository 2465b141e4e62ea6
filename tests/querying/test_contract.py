import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.random import default_rng

from tests.support import LABELS, random_features, random_network
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.models.inference import guess, view
from viraal_pipeline.models.labels import LabelSet
from viraal_pipeline.querying import Chunks
from viraal_pipeline.querying.cover import cover
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import STRATEGIES, load_strategy

SIZES = [(1, 1), (5, 5), (20, 20), (21, 20)]


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize(("k", "expected"), SIZES)
@pytest.mark.parametrize("probs", [[0.5, 0.5], [1.0, 0.0]], ids=["unsure", "sure"])
def test_picks_among_ties_are_distinct_and_repeatable(name, k, expected, probs, make_chunk):
    chunks = [make_chunk([probs], [[probs] * 3], [2])] * 20

    picked = load_strategy(name)(Chunks(20, chunks), k, default_rng(7))

    assert len(picked) == len(set(picked)) == expected
    assert set(picked) <= set(range(20))
    assert picked == load_strategy(name)(Chunks(20, chunks), k, default_rng(7))


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize("kind", ["fast", "paper"])
@pytest.mark.parametrize("labels", [LABELS, LabelSet((), LABELS.tags), LabelSet(("a", "b"), ())])
def test_a_query_picks_candidates_and_leaves_the_model_alone(name, kind, labels):
    pool = random_features(default_rng(0).integers(1, 30, 400))
    network, candidates = random_network(kind, pool, labels), np.arange(100, 400, 2)
    before = {key: value.clone() for key, value in network.state_dict().items()}

    picked = query(
        partial(view, network), pool, candidates, np.arange(30), name, 10, default_rng(0)
    )

    assert len(set(picked) & set(candidates)) == 10
    assert (
        query(partial(view, network), pool, candidates[:0], np.arange(30), name, 10, default_rng(0))
        == []
    )
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)


def test_random_runs_no_network():
    pool, candidates = random_features([3] * 50), np.arange(10, 50)

    picked = query(None, pool, candidates, np.arange(10), "random", 5, default_rng(0))

    assert picked == default_rng(0).permutation(candidates)[:5].tolist()


@pytest.mark.parametrize("kind", ["fast", "paper"])
def test_a_guess_is_what_a_strategy_sees_but_takes_no_marginals(kind):
    pool, rows = random_features([5, 1, 3, 8]), np.array([3, 0, 1])
    network = random_network(kind, pool)
    seen = view(network, pool, rows)
    if kind == "fast":
        network.crf.marginals = None

    guesses = guess(network, pool, rows)

    sureness = seen.intent_probs.amax(1) * seen.best_tags_log_prob.exp()
    assert [each.confidence for each in guesses] == pytest.approx(sureness.tolist(), rel=1e-4)
    for each, tags, mask in zip(guesses, seen.best_tags, seen.mask, strict=True):
        assert each.tags == [LABELS.tags[tag] for tag in tags[mask]]


@pytest.mark.parametrize(("k", "expected"), SIZES)
def test_the_cold_start_copes_with_repeated_texts(k, expected):
    assert len(set(cover(np.ones((20, 4)), k, default_rng(0)))) == expected


def test_the_cold_start_finds_small_groups():
    groups = np.repeat(np.arange(5), [500, 200, 20, 10, 5])
    sentences = np.eye(5)[groups] + default_rng(0).normal(0, 0.01, (len(groups), 5))

    assert sorted(groups[cover(sentences, 5, default_rng(0))]) == [0, 1, 2, 3, 4]


QUERY_50_000 = """
import sys, numpy as np, psutil
from functools import partial
from tests.support import random_features
from viraal_pipeline.models.inference import view
from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.labels import LabelSet
from viraal_pipeline.querying.query import query

tags = ("O", *(f"{prefix}-{slot}" for slot in range(60) for prefix in "BI"))
network = FastNetwork(LabelSet(tuple(map(str, range(150))), tags), 6, 128, 0.4)
pool, rng = random_features([2] * 51_000), np.random.default_rng(0)
before = psutil.Process().memory_info().rss
rows = np.arange(1000, 51_000), np.arange(1000)
picked = query(partial(view, network), pool, *rows, sys.argv[1], 20, rng)
# Not getrusage, whose peak starts at that of the process that started this one.
peak_kb = open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
print(len(picked), int(peak_kb) * 1024 - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("name", ["joint_badge", "coreset"])  # the others keep a number a text
def test_a_query_over_50_000_texts_150_intents_and_121_tags_needs_under_1_gb(name, request):
    command = [sys.executable, "-c", QUERY_50_000, name]

    output = subprocess.check_output(command, cwd=request.config.rootpath)

    n_picked, n_bytes = map(int, output.split())
    assert n_picked == 20 and n_bytes < 1e9


@pytest.mark.parametrize("picks", [[0, 0], [0], [0, 5], [-1, 0], [0.0, 1.0], None])
def test_picks_that_break_the_contract_are_refused(picks, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(pick=lambda chunks, k, rng: picks))
    pool = random_features([3] * 5)
    network = random_network("fast", pool)

    with pytest.raises(InputError, match="mine:pick must return 2 distinct whole numbers"):
        query(
            partial(view, network), pool, np.arange(5), np.arange(0), "mine:pick", 2, default_rng(0)
        )
