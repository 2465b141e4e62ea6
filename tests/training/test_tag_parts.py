import torch
from torch import nn

from viraal_pipeline.training.tag_parts import fold_parts, share_parts

TAGS = ["O", "B-from.city", "I-from.city", "B-to.city", "B-from.day", "B-price", "I-price"]


def test_a_lesson_for_one_tag_reaches_others_by_the_parts_that_they_share():
    head, state = nn.Linear(1, len(TAGS), bias=False), torch.ones(1)
    share_parts(head, TAGS)
    before = head(state)

    before[TAGS.index("B-from.city")].backward()
    torch.optim.SGD(head.parameters(), lr=1, maximize=True).step()

    assert (head(state) - before).round().tolist() == [0, 5, 3, 2, 2, 1, 0]


def test_folding_leaves_a_plain_layer_that_answers_the_same():
    head, states = nn.Linear(4, len(TAGS)), torch.randn(3, 4)
    share_parts(head, TAGS)
    for weight in head.parameters():
        weight.data.normal_()
    expected = head(states)

    fold_parts(nn.Sequential(head))

    plain = nn.Linear(4, len(TAGS))
    plain.load_state_dict(head.state_dict())
    torch.testing.assert_close(plain(states), expected)
