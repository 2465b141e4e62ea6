import torch
from numpy.random import default_rng
from torch.nn.functional import cross_entropy, normalize

from viraal_pipeline.querying.joint_badge import GradientSketch, joint_badge


def head_gradient(probs, states):
    """By autograd, for a linear head that gives `probs`, if its best guesses were the labels."""
    head = torch.zeros(states.shape[1], probs.shape[1], requires_grad=True)
    logits = probs.log() + normalize(states, dim=1) @ head
    return torch.autograd.grad(cross_entropy(logits, probs.argmax(1), reduction="sum"), head)[0]


def test_the_sketch_keeps_the_inner_products_of_the_true_gradients(make_chunk):
    generator, lengths = torch.Generator().manual_seed(0), [1, 4, 2, 4, 3, 3]
    intents = torch.randn(6, 3, generator=generator).softmax(1)
    chunk = make_chunk(intents, torch.randn(6, 4, 5, generator=generator).softmax(2), lengths, 3)
    exact = torch.stack(
        [
            torch.cat(
                [
                    head_gradient(intents[i, None], chunk.sentence_state[i, None]).flatten(),
                    head_gradient(chunk.slot_probs[i, :n], chunk.word_states[i, :n]).flatten(),
                ]
            )
            for i, n in enumerate(lengths)
        ]
    )

    sketch = GradientSketch(chunk, default_rng(0), columns=200_000)(chunk)

    torch.testing.assert_close(sketch @ sketch.T, exact @ exact.T, atol=0.03, rtol=0.02)


def test_it_takes_one_of_each_kind_of_doubt_and_nothing_sure(make_chunk):
    sure, unsure = [1.0, 0.0], [0.6, 0.4]
    kinds = [(sure, sure), (unsure, sure), (sure, unsure)]
    chunks = [make_chunk([intent], [[tag]], [1]) for intent, tag in kinds for _ in range(30)]

    for seed in range(5):
        assert sorted(pick // 30 for pick in joint_badge(chunks, 2, default_rng(seed))) == [1, 2]
