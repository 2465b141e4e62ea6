import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from viraal_pipeline.learning import groups as grouping
from viraal_pipeline.learning.group_names import name_groups
from viraal_pipeline.learning.groups import find_groups
from viraal_pipeline.learning.search import Index


def blobs(sizes, noise=0.5):
    rng = np.random.default_rng(0)
    kinds = np.repeat(np.arange(len(sizes)), sizes)
    meanings = rng.normal(size=(len(sizes), 32))[kinds] + rng.normal(0, noise, (len(kinds), 32))
    return meanings, [f"text {i}" for i in range(len(kinds))], kinds


def numbers(groups):
    members = np.concatenate([group.members for group in groups])
    assert sorted(members) == list(range(len(members)))
    return np.repeat(range(len(groups)), [len(g.members) for g in groups])[np.argsort(members)]


@pytest.mark.parametrize(("n_groups", "most_anchors"), [(4, 6000), (4, 300)])
def test_plain_kinds_are_found_largest_first(n_groups, most_anchors, monkeypatch):
    monkeypatch.setattr(grouping, "_MOST_ANCHORS", most_anchors)
    meanings, texts, kinds = blobs([250, 170, 110, 70])

    groups = find_groups(meanings, texts, n_groups)

    assert numbers(groups).tolist() == kinds.tolist()
    assert [group.share for group in groups] == pytest.approx(np.bincount(kinds) / 600)


def test_with_no_count_given_no_group_mixes_two_kinds():
    meanings, texts, kinds = blobs([250, 170, 110, 70])

    groups = find_groups(meanings, texts)

    assert 4 <= len(groups) <= 8
    assert all(len(set(kinds[group.members])) == 1 for group in groups)


def test_repeats_count_as_traffic():
    meanings, texts, kinds = blobs([30, 10])

    first, second = find_groups(meanings, texts, 2, counts=np.where(kinds, 9, 1))

    assert (len(first.members), first.share, second.share) == (10, 0.75, 0.25)


def test_the_order_of_the_texts_plays_no_part():
    meanings, texts, _ = blobs([40, 40, 40], noise=3)
    order = np.random.default_rng(1).permutation(len(texts))

    shuffled = numbers(find_groups(meanings[order], [texts[i] for i in order], 5))

    assert adjusted_rand_score(numbers(find_groups(meanings, texts, 5))[order], shuffled) == 1


def test_a_text_between_two_groups_is_borderline():
    meanings, texts, _ = blobs([30, 20])
    meanings[0] = 0.6 * meanings[:30].mean(0) + 0.4 * meanings[30:].mean(0)

    assert 0 in [group.members[-1] for group in find_groups(meanings, texts, 2)]


@pytest.mark.parametrize("n_groups", [None, 1, 2, 7])
@pytest.mark.parametrize("n_texts", [1, 2, 3, 9])
@pytest.mark.parametrize("are_alike", [False, True])
def test_any_small_pool_is_grouped_whole(n_texts, n_groups, are_alike):
    meanings, texts, _ = blobs([n_texts], noise=0 if are_alike else 1)

    groups = find_groups(meanings, texts, n_groups)

    assert len(numbers(groups)) == n_texts
    assert len({group.name for group in groups}) == len(groups) <= (n_groups or 2)


def test_names_are_the_shared_and_telling_words_in_their_order():
    lost = ["I lost my card", "Okafor lost my cards", "my lost card", "lost cards"]
    rate = ["my exchange rate", "what is the exchange rate?"]

    names = name_groups([lost, rate, ["明天天气", "天气"], ["123", "?"], ["456"]])

    assert names == ["lost card", "exchange rate", "天 气", "other", "other 2"]


def test_search_finds_a_rare_kind_among_common_ones():
    meanings, _, kinds = blobs([300, 300, 12], noise=1)
    index, rare = Index(meanings), np.flatnonzero(kinds == 2)

    assert set(index.like(rare[0], 11)) == set(rare[1:])
    assert index.nearest(meanings[rare[3]], 12)[0] == rare[3]
    assert sorted(index.nearest(meanings[0], 1000)) == list(range(612))


def test_marked_texts_steer_a_search_and_are_left_out():
    meanings, _, kinds = blobs([40, 40, 200])
    index, between = Index(meanings), meanings[:80].mean(0)

    for kind, (right, wrong) in enumerate([([0], [40]), ([40], [0])]):
        found = index.nearest(between, 30, right, wrong)

        assert set(kinds[found]) == {kind}
        assert not {0, 40} & set(found)
