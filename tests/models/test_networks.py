import numpy as np
import pytest
import torch

from tests.support import random_features, random_network
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.models.inference import view
from viraal_pipeline.models.network import choose_device
from viraal_pipeline.runtime.pieces import batches_by_length


@pytest.mark.parametrize("kind", ["fast", "paper"])
def test_padding_changes_no_probability(kind):
    features = random_features([4, 60])
    network = random_network(kind, features)

    alone, padded = (view(network, features, np.arange(n)) for n in (1, 2))

    torch.testing.assert_close(alone.intent_probs[0], padded.intent_probs[0])
    torch.testing.assert_close(alone.slot_probs[0], padded.slot_probs[0, :4])
    torch.testing.assert_close(alone.best_tags_log_prob[0], padded.best_tags_log_prob[0])
    assert alone.best_tags[0].tolist() == padded.best_tags[0, :4].tolist()


def test_batches_hold_each_row_once_within_their_budget():
    lengths = np.random.default_rng(0).integers(1, 150, 500)

    batches = list(batches_by_length(lengths, budget=100))

    assert sorted(np.concatenate(batches)) == list(range(500))
    assert all(len(b) == 1 or len(b) * lengths[b].max() <= 100 for b in batches)


@pytest.mark.parametrize(("n_gpus", "expected"), [(0, "cpu"), (1, "cuda")])
def test_auto_takes_cuda_where_there_is_one(monkeypatch, n_gpus, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: n_gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: n_gpus)

    assert choose_device("auto").type == expected
    with pytest.raises(InputError, match="cuda:1 is not on this machine"):
        choose_device("cuda:1")
