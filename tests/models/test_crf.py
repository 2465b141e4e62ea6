from itertools import pairwise, product

import numpy as np
import pytest
import torch

from tests.support import LABELS
from viraal_pipeline.models.crf import CRF

TAGS = LABELS.tags
LENGTHS = [4, 1, 3, 2]


def is_valid(path):
    tags = ["O", *(TAGS[tag] for tag in path)]
    return all(
        not tag.startswith("I-") or tags[i] in ("B" + tag[1:], tag)
        for i, tag in enumerate(tags[1:])
    )


def enumerated(crf, scores):
    """The log probability of every valid path through one utterance."""
    paths = list(filter(is_valid, product(range(len(TAGS)), repeat=len(scores))))
    totals = [
        crf.start[path[0]]
        + sum(scores[i, tag] for i, tag in enumerate(path))
        + sum(crf.moves[move] for move in pairwise(path))
        for path in paths
    ]
    return dict(zip(paths, torch.stack(totals).log_softmax(0), strict=True))


@pytest.fixture(params=range(3))
def case(request):
    generator = torch.Generator().manual_seed(request.param)
    crf = CRF(TAGS).double()
    for weight in crf.parameters():
        weight.data.normal_(generator=generator)
    scores = 3 * torch.randn(4, 4, len(TAGS), generator=generator, dtype=torch.float64)
    scores.requires_grad_()
    mask = torch.arange(4) < torch.tensor(LENGTHS)[:, None]
    return crf, scores, mask, [enumerated(crf, scores[i, :n]) for i, n in enumerate(LENGTHS)]


def test_likelihood_and_its_gradient_match_enumeration(case):
    crf, scores, mask, truth = case
    paths = [list(paths)[len(paths) // 2] for paths in truth]
    tags = torch.tensor([path + (0,) * (4 - len(path)) for path in paths])

    found = crf.log_likelihood(scores, tags, mask)

    expected = torch.stack([row[path] for row, path in zip(truth, paths, strict=True)])
    torch.testing.assert_close(found, expected)
    weights = [scores, *crf.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), weights) for x in (found, expected)))


def test_marginals_match_enumeration(case):
    crf, scores, mask, truth = case
    expected = np.zeros(scores.shape)
    for row, paths in enumerate(truth):
        for path, log_prob in paths.items():
            expected[row, range(len(path)), path] += log_prob.exp().item()

    found = crf.marginals(scores, mask) * mask[..., None]

    np.testing.assert_allclose(found.detach(), expected, atol=1e-12)


def test_the_divergence_and_its_gradient_match_enumeration(case):
    crf, scores, mask, truth = case
    clean = scores.detach().flip(2)
    expected = []
    for row, moved in enumerate(truth):
        paths = enumerated(crf, clean[row, : LENGTHS[row]])
        expected.append(sum(p.exp().item() * (p.item() - moved[path]) for path, p in paths.items()))
    expected = torch.stack(expected)

    found = crf.divergence(crf.reference(clean, mask), scores, mask)

    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), scores) for x in (found, expected)))


def test_best_path_matches_enumeration(case):
    crf, scores, mask, truth = case

    found = crf.best_path(scores, mask).tolist()

    assert [tuple(path[:n]) for path, n in zip(found, LENGTHS, strict=True)] == [
        max(paths, key=paths.get) for paths in truth
    ]


def test_the_decoder_gives_a_path_the_chance_that_training_does(case):
    crf, scores, mask, _ = case
    paths = crf.best_path(scores, mask)

    found = crf.decoder().chances(scores.detach().numpy(), paths.numpy(), mask.numpy())

    assert found == pytest.approx(crf.log_likelihood(scores, paths, mask).exp().tolist(), rel=1e-4)


def test_a_long_text_that_insists_on_a_forbidden_tag_stays_finite():
    crf, mask = CRF(TAGS), torch.ones(1, 2000, dtype=torch.bool)
    scores = torch.zeros(1, 2000, len(TAGS))
    scores[0, ::2, TAGS.index("I-x")] = scores[0, 1::2, TAGS.index("I-y")] = 500
    scores.requires_grad_()

    log_prob = crf.log_likelihood(scores, torch.zeros(1, 2000, dtype=torch.long), mask)
    log_prob.backward()

    assert log_prob.isfinite() and (scores.grad[0, :, 0] > 0).all()
    assert crf.marginals(scores, mask).isfinite().all()
    assert is_valid(crf.best_path(scores, mask)[0].tolist())
