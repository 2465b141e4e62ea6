"""The quick learner's view of texts, in the same terms as a network's."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import torch

from viraal_pipeline.corpus.intents import joined
from viraal_pipeline.learning.quick.chain import best_paths
from viraal_pipeline.learning.quick.intents import Classifier
from viraal_pipeline.learning.quick.spaces import Spaces
from viraal_pipeline.learning.quick.tagger import Tagger
from viraal_pipeline.models.features import Features, batches_by_length
from viraal_pipeline.models.inference import Chunk, Guess, view
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.models.network import Network

_NETWORKS_SAY_ON_INTENTS, _NETWORKS_SAY_ON_TAGS = 0.5, 0.7


class QuickModel:
    """Of one set of labels. Each task is fitted when first needed."""

    def __init__(
        self,
        pool: Features,
        examples: Sequence[Example],
        names: Mapping[str, Features],
        multi_intent: bool,
        network: Network | None = None,
        before: "QuickModel | None" = None,
    ) -> None:
        self.pool, self.examples, self._network = pool, examples, network
        self._names, self._multi_intent = names, multi_intent
        self.spaces: Spaces = before.spaces if before else Spaces.of(pool)
        self._last_tagger: Tagger | None = before._last_tagger if before else None
        if self.spaces.outgrown_by(pool):
            self.spaces, self._last_tagger = Spaces.of(pool), None

    @cached_property
    def classifier(self) -> Classifier | None:
        labelled = {each.index: each.intent for each in self.examples if each.intent is not None}
        if not labelled and not self._names:
            return None
        space = self.spaces.texts
        points = space.at(self.pool, np.array(list(labelled), np.int64), keep=True)
        names = {name: space.of(read.meanings)[0] for name, read in sorted(self._names.items())}
        return Classifier(points, list(labelled.values()), names, self._multi_intent)

    @cached_property
    def tagger(self) -> Tagger | None:
        tagged = [each for each in self.examples if each.tags is not None]
        if len(LabelSet.of(tagged).tags) < 2:
            return None
        last = self._last_tagger or Tagger(self.spaces.words)
        self._last_tagger = last.taught(self.pool, tagged)
        return self._last_tagger

    @cached_property
    def labels(self) -> LabelSet:
        intents = self.classifier.labels if self.classifier else LabelSet((), ())
        return LabelSet(intents.intents, LabelSet.of(self.examples).tags, intents.multi_intent)

    @property
    def knows_anything(self) -> bool:
        return bool(self.examples or self._names)

    def points(self, features: Features, rows: np.ndarray) -> np.ndarray:
        space = self.spaces.texts
        return (
            space.at(features, rows) if features is self.pool else space.of(features.meanings[rows])
        )

    def view(self, features: Features, rows: np.ndarray) -> Chunk:
        lengths = features.lengths[rows]
        mask = np.arange(lengths.max()) < lengths[:, None]
        points = self.points(features, rows)
        intent_probs = np.ones((len(rows), 1), np.float32)
        slot_probs = word_states = np.ones((*mask.shape, 1), np.float32)
        if self.classifier:
            intent_probs = self.classifier.probs(points)
        if self.tagger:
            words = self.spaces.words.points(features, rows)
            slot_probs, word_states = _padded(self.tagger.probs(words), mask), _padded(words, mask)
        if self._network:
            full, known = view(self._network, features, rows), self._network.labels
            if known.multi_intent == self.labels.multi_intent:
                names = self.labels.intents, known.intents
                heard = full.intent_probs.numpy(), *names, _NETWORKS_SAY_ON_INTENTS
                intent_probs = _blended(intent_probs, *heard, known.multi_intent)
            heard = full.slot_probs.numpy(), self.labels.tags, known.tags, _NETWORKS_SAY_ON_TAGS
            slot_probs = _blended(slot_probs, *heard)
        paths, log_probs = best_paths(slot_probs, mask)
        return Chunk(
            intent_probs=torch.from_numpy(intent_probs),
            slot_probs=torch.from_numpy(slot_probs),
            best_tags=torch.from_numpy(paths),
            best_tags_log_prob=torch.from_numpy(log_probs).float(),
            sentence_state=torch.from_numpy(points[:, 0]),
            word_states=torch.from_numpy(word_states),
            mask=torch.from_numpy(mask),
        )

    def guess(self, features: Features, rows: np.ndarray) -> list[Guess]:
        guesses = {}
        for positions, chunk in self._chunks(features, rows):
            parts = chunk.intent_probs, chunk.best_tags, chunk.best_tags_log_prob
            for position, probs, path, log_prob in zip(
                positions, *map(np.asarray, parts), strict=True
            ):
                tags = path[: features.lengths[rows[position]]]
                guesses[position] = self._guess(probs, tags, log_prob)
        return [guesses[position] for position in range(len(rows))]

    def rank(
        self, features: Features, rows: np.ndarray, k: int | None
    ) -> list[list[tuple[str, float]]]:
        rankings: list[list[tuple[str, float]]] = [[] for _ in rows]
        for positions, chunk in self._chunks(features, rows) if self.classifier else ():
            for position, probs in zip(positions, chunk.intent_probs.tolist(), strict=True):
                pairs = zip(self.labels.intents, probs, strict=True)
                rankings[position] = sorted(pairs, key=lambda pair: -pair[1])[:k]
        return rankings

    def familiarity(self, features: Features, rows: np.ndarray) -> np.ndarray:
        if not self.classifier:
            return np.zeros(len(rows), np.float32)
        parts = np.array_split(rows, len(rows) // 4096 + 1)
        return np.concatenate(
            [self.classifier.familiarity(self.points(features, p)) for p in parts]
        )

    def intent_of(self, probs: np.ndarray) -> tuple[str | None, float]:
        """The best intent for one text's probabilities, and the chance that it is right."""
        intents = self.labels.intents
        if self.labels.multi_intent:
            chosen = (name for name, prob in zip(intents, probs, strict=True) if prob >= 0.5)
            return joined(chosen), float(np.maximum(probs, 1 - probs).prod())
        return intents[probs.argmax()] if intents else None, float(probs.max())

    def _guess(self, intent_probs: np.ndarray, path: np.ndarray, log_prob: float) -> Guess:
        (intent, sureness), tags = self.intent_of(intent_probs), self.labels.tags
        confidence = min(1.0, sureness * float(np.exp(log_prob)))
        return Guess(intent, [tags[tag] for tag in path] if tags else None, confidence)

    def _chunks(self, features: Features, rows: np.ndarray) -> Iterator[tuple[np.ndarray, Chunk]]:
        for positions in batches_by_length(features.lengths[rows]):
            yield positions, self.view(features, rows[positions])


def _padded(words: np.ndarray, mask: np.ndarray) -> np.ndarray:
    padded = np.zeros((*mask.shape, words.shape[1]), np.float32)
    padded[mask] = words
    return padded


def _blended(
    ours: np.ndarray,
    theirs: np.ndarray,
    our_names: Sequence[str],
    their_names: Sequence[str],
    say: float,
    independent: bool = False,
) -> np.ndarray:
    """A network has a say only among the classes that both know, so a new one is guessed at once,
    and a retired one never."""
    shared = [column for column, name in enumerate(our_names) if name in their_names]
    heard = theirs[..., [their_names.index(our_names[column]) for column in shared]]
    if not independent:
        heard = heard + 1e-12
        heard *= ours[..., shared].sum(-1, keepdims=True) / heard.sum(-1, keepdims=True).clip(1e-12)
    blended = ours.copy()
    blended[..., shared] += say * (heard - ours[..., shared])
    return blended
