import numpy as np
import pytest

from viraal_pipeline.models.vote import on_one_intent


def networks_lead(pupils_counts):
    vote = on_one_intent(np.ones(len(pupils_counts)), np.array(pupils_counts, float))
    return vote.network / (vote.ridge + vote.pupil)


def test_the_network_has_more_say_the_fewer_intents_are_common():
    two, eight, sixteen, many, more = (networks_lead([50] * n) for n in (2, 8, 16, 32, 100))
    assert two == pytest.approx(eight) and many == pytest.approx(more)
    assert eight > sixteen > many


def test_intents_that_hardly_occur_do_not_count_as_common():
    assert networks_lead([5000] * 4 + [1] * 60) > 3 * networks_lead([50] * 64)
