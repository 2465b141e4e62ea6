from dataclasses import replace

import pytest
import torch
from numpy.random import default_rng

from viraal_pipeline.querying.by_turns import by_turns

BEST_INTENT = [0.9, 0.5, 0.6, 0.8, 0.7]
BEST_TAGS = [0.1, 0.2, 0.9, 0.3, 0.8]


@pytest.mark.parametrize(
    ("task", "expected"),
    [("joint", [0, 1, 2, 3]), ("intent", [1, 2, 4, 3]), ("slot", [0, 1, 3, 4])],
)
def test_each_task_that_was_learnt_names_its_next_doubt_in_turn(task, expected, make_chunk):
    intents = [[1.0] if task == "slot" else [best, 1 - best] for best in BEST_INTENT]
    chunk = make_chunk(intents, [[[1.0] if task == "intent" else [0.5, 0.5]]] * 5, [1] * 5)
    chunk = replace(chunk, best_tags_log_prob=torch.tensor(BEST_TAGS).log())

    assert by_turns([chunk], 4, default_rng(0)) == expected
