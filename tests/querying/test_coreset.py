import torch
from numpy.random import default_rng
from scipy.spatial.distance import cdist

from viraal_pipeline.querying import Chunks
from viraal_pipeline.querying.coreset import coreset, positions


def test_each_pick_is_the_farthest_from_the_labelled_rows_and_earlier_picks(make_chunk):
    chunks = [
        make_chunk(torch.ones(15, 1), torch.ones(15, 4, 1), [3] * 15, seed=seed)
        for seed in range(4)
    ]
    points = torch.cat([positions(chunk) for chunk in chunks]).tolist()
    candidates, known, expected = points[:30], points[30:], []
    for _ in range(8):
        expected.append(int(cdist(candidates, known).min(1).argmax()))
        known.append(candidates[expected[-1]])

    assert coreset(Chunks(30, chunks[:2], chunks[2:]), 8, default_rng(0)) == expected
