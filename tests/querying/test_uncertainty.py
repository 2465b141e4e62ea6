from dataclasses import replace

import pytest
import torch
from numpy.random import default_rng

from viraal_pipeline.querying.frame_confidence import frame_confidence
from viraal_pipeline.querying.margin import margin, margins

SURE = [1.0, 0.0, 0.0]


def test_the_margin_is_the_closest_call_and_ignores_padding(make_chunk):
    intents = [[0.5, 0.2, 0.3], [0.9, 0.05, 0.05], [0.8, 0.1, 0.1]]
    words = [[SURE, SURE], [SURE, [0.45, 0.15, 0.4]], [SURE, [0.5, 0.5, 0.0]]]
    chunk = make_chunk(intents, words, lengths=[2, 2, 1])

    assert margins(chunk).tolist() == pytest.approx([0.2, 0.05, 0.7])
    assert margin([chunk], 2, default_rng(0)) == [1, 0]


def test_a_task_that_was_not_learnt_has_no_close_call(make_chunk):
    assert margins(make_chunk([[0.7, 0.3]], [[[1.0]]], [1])).item() == pytest.approx(0.4)


def test_frame_confidence_ranks_by_the_product_of_intent_and_tag_path(make_chunk):
    chunk = make_chunk([[0.5, 0.5], [0.1, 0.9], [0.7, 0.3]], [[SURE]] * 3, [1, 1, 1])
    chunk = replace(chunk, best_tags_log_prob=torch.tensor([0.9, 0.55, 0.6]).log())

    assert frame_confidence([chunk], 3, default_rng(0)) == [2, 0, 1]  # 0.42, 0.45, 0.495
