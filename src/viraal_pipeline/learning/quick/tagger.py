"""Slots by ridge regression on words. Its sums follow the labels, so a step costs only its news."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from itertools import pairwise

import numpy as np

from viraal_pipeline.learning.quick.chain import marginals, may_follow
from viraal_pipeline.learning.quick.prior import Prior, aligned
from viraal_pipeline.learning.quick.ridge import factor, inverse, solve, through
from viraal_pipeline.learning.quick.word_space import WordSpace
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.runtime.pieces import batches_by_length

_RIDGE = 0.02
_STEEPNESS = 12.0
_MOVES_SAY, _INTENTS_SAY, _NETWORKS_SAY = 0.2, 0.5, 0.5
_UNSEEN_MOVES = 3  # what each tag's moves count for before any is seen
_START = ""

Targets = Callable[[list[Example]], tuple[Sequence[str], np.ndarray]]  # some tags, and (W, tags)


class _Sums:
    """For each tag, the sum of the words' likenesses times their targets."""

    def __init__(self, space: WordSpace, with_gram: bool) -> None:
        self.examples: Mapping[int, Example] = {}
        self.gram = _RIDGE * space.penalty if with_gram else None
        self._space = space
        self._by_tag: dict[str, np.ndarray] = {}

    def of(self, pool: Features, examples: Sequence[Example], targets: Targets) -> "_Sums":
        """New sums, with these labels in place of all before."""
        old, new = self.examples, {example.index: example for example in examples}
        sums = copy(self)
        sums.examples, sums._by_tag = new, dict(self._by_tag)
        for sign, these, others in ((-1, old, new), (1, new, old)):
            changed = [e for i, e in these.items() if i not in others or others[i].tags != e.tags]
            for batch, inputs in _batches(self._space, pool, changed):
                exact = inputs.astype(np.float64)  # so that taking a label back leaves no trace
                if sums.gram is not None:
                    sums.gram = (np.add if sign > 0 else np.subtract)(sums.gram, exact.T @ exact)
                tags, values = targets(batch)
                for tag, total in zip(tags, values.T @ exact, strict=True):
                    sums._by_tag[tag] = sums._by_tag.get(tag, 0) + sign * total
        return sums

    def matrix(self, tags: Sequence[str]) -> np.ndarray:
        return np.stack([self._by_tag.get(tag, np.zeros(self._space.size)) for tag in tags], 1)


class Tagger:
    """Never changes. It starts from the sums of the one `before`, whatever that one's labels."""

    def __init__(
        self,
        space: WordSpace,
        pool: Features,
        examples: Sequence[Example],
        prior: Prior | None = None,
        before: "Tagger | None" = None,
    ) -> None:
        """Each example has tags."""
        self._space, self._pool, self._examples = space, pool, examples
        self._prior = prior = prior if prior and prior.network.labels.tags else None
        self._say = _NETWORKS_SAY * prior.freshness(len(examples)) if prior else 0
        self.tags = tags = LabelSet.of(examples).tags
        self._sums: _Sums = before._sums if before else _Sums(space, with_gram=True)
        self._sums = self._sums.of(pool, examples, _given)
        assert self._sums.gram is not None
        self._lower, totals = factor(self._sums.gram), self._sums.matrix(tags)
        self._surprises: _Sums = _Sums(space, with_gram=False)
        if prior:
            last = before._surprises if before and before._prior is prior else self._surprises
            self._surprises = last.of(pool, prior.news(examples), self._surprise)
            answers = totals * np.isin(tags, prior.network.labels.tags)
            totals -= self._say * (answers - self._surprises.matrix(tags))
        self._weights = solve(self._lower, totals).astype(np.float32)
        self._sharing, self._moves = _sharing(len(tags)), _moves(examples, tags)

    def probs(
        self, words: np.ndarray, mask: np.ndarray, fits: np.ndarray, networks: np.ndarray | None
    ) -> np.ndarray:
        """(B, T, S) for the (W, D) words. `fits` (B, S) is how well a tag suits a text's intent."""
        scores = self._space.likeness(words) @ self._weights
        if self._prior and networks is not None:
            scores += self._say * aligned(
                networks[mask], self._prior.network.labels.tags, self.tags
            )
        return self._chained(scores, mask, _INTENTS_SAY * np.log(fits)[:, None])

    def fits(self, intents: LabelSet) -> np.ndarray:
        """(I, S) 1 if an intent was seen with a slot, and less for each text that lacks it."""
        examples = [example for example in self._examples if example.intent is not None]
        counts = Counter(example.intent for example in examples)
        targets = dict(zip(counts, intents.targets(list(counts)), strict=True))
        n_texts = sum(
            (n * targets[name] for name, n in counts.items()), np.zeros(intents.n_intents)
        )
        fits = np.repeat(1 / (1 + n_texts[:, None]), len(self.tags), 1).astype(np.float32)
        fits[:, 0], firsts = 1, {tag[2:]: column - 1 for column, tag in enumerate(self.tags)}
        for intent, tag in {(each.intent, tag) for each in examples for tag in each.tags or ()}:
            if slot := tag[2:]:
                fits[targets[intent] > 0, firsts[slot] : firsts[slot] + 2] = 1
        return fits

    def left_out(self) -> Iterator[tuple[Example, np.ndarray]]:
        """Each labelled text's (T, S) probabilities, from a fit without it or the network."""
        root = inverse(self._lower).astype(np.float32)
        weights = solve(self._lower, self._sums.matrix(self.tags)).astype(np.float32)
        for batch, inputs in _batches(self._space, self._pool, list(self._examples)):
            scores = _one_hot(batch, self.tags)
            errors, spread = scores - inputs @ weights, through(root, inputs)
            sizes = self._pool.lengths[[example.index for example in batch]]
            for start, stop in pairwise([0, *sizes.cumsum()]):
                kept = np.eye(stop - start) - spread[start:stop] @ spread[start:stop].T
                scores[start:stop] -= np.linalg.solve(kept, errors[start:stop])
            probs = self._chained(scores, np.arange(sizes.max()) < sizes[:, None], 0)
            yield from ((e, p[:size]) for e, p, size in zip(batch, probs, sizes, strict=True))

    def _chained(self, scores: np.ndarray, mask: np.ndarray, bias: np.ndarray | int) -> np.ndarray:
        shared = padded(_STEEPNESS * scores @ self._sharing, mask)
        return marginals(shared + bias, mask, self._moves)

    def _surprise(self, batch: list[Example]) -> tuple[Sequence[str], np.ndarray]:
        """The labels less the network's probabilities, in the tags that it knows."""
        assert self._prior
        heard, known = self._prior.heard(self._pool, batch), self._prior.network.labels.tags
        probs = np.concatenate([heard[example.index][1] for example in batch])
        return known, _one_hot(batch, known) - probs


def padded(words: np.ndarray, mask: np.ndarray) -> np.ndarray:
    rows = np.zeros((*mask.shape, words.shape[1]), np.float32)
    rows[mask] = words
    return rows


def _batches(
    space: WordSpace, pool: Features, examples: list[Example]
) -> Iterator[tuple[list[Example], np.ndarray]]:
    rows = np.array([example.index for example in examples], np.int64)
    for positions in batches_by_length(pool.lengths[rows]):
        yield [examples[i] for i in positions], space.likeness(space.points(pool, rows[positions]))


def _given(batch: list[Example]) -> tuple[Sequence[str], np.ndarray]:
    tags = sorted({tag for example in batch for tag in example.tags or ()})
    return tags, _one_hot(batch, tags)


def _one_hot(examples: list[Example], tags: Sequence[str]) -> np.ndarray:
    given = np.array([tag for example in examples for tag in example.tags or ()])
    return (given[:, None] == np.array(tags)).astype(np.float32)


def _sharing(n_tags: int) -> np.ndarray:
    """(S, S) A tag's score takes in those of its slot's other tag, and of all B or all I tags."""
    tags = np.arange(n_tags)
    slots, places = (tags + 1) // 2, np.where(tags, tags % 2, -1)
    parts = (slots[:, None] == slots).astype(np.float32) + (places[:, None] == places)
    return np.eye(n_tags, dtype=np.float32) / 2 + parts / 4


def _moves(examples: Sequence[Example], tags: Sequence[str]) -> np.ndarray:
    """(S + 1, S) how much likelier each tag is after another than anywhere."""
    columns = {tag: column for column, tag in enumerate([*tags, _START])}
    path = np.array([columns[tag] for each in examples for tag in (_START, *(each.tags or ()))])
    counts = np.bincount(path[:-1] * len(columns) + path[1:], minlength=len(columns) ** 2)
    counts = counts.reshape(len(columns), -1)[:, :-1]
    anywhere = (counts.sum(0) + 0.5) / (counts.sum(0) + 0.5).sum()
    after = (counts + _UNSEEN_MOVES * anywhere) / (counts.sum(1, keepdims=True) + _UNSEEN_MOVES)
    return (may_follow(len(tags)) * (after / anywhere) ** _MOVES_SAY).astype(np.float32)
