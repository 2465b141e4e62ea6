"""The quick learner's view of texts, in the same terms as a network's."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import torch

from viraal_pipeline.corpus.intents import joined
from viraal_pipeline.learning.quick.chain import best_paths
from viraal_pipeline.learning.quick.intents import FIRST_BLEND, Classifier, Scores
from viraal_pipeline.learning.quick.prior import Prior
from viraal_pipeline.learning.quick.ridge import in_parts
from viraal_pipeline.learning.quick.spaces import Spaces
from viraal_pipeline.learning.quick.tagger import Tagger, padded
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import Chunk, Guess, view
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.runtime.pieces import batches_by_length

_TEXTS_AT_ONCE = 4096


class QuickModel:
    """Of one set of labels. Each task is fitted when first needed."""

    def __init__(
        self,
        pool: Features,
        examples: Sequence[Example],
        names: Mapping[str, Features],
        multi_intent: bool,
        prior: Prior | None = None,
        before: "QuickModel | None" = None,
    ) -> None:
        self.pool, self.examples, self._prior = pool, examples, prior
        self._names, self._multi_intent = names, multi_intent
        self.spaces: Spaces = before.spaces if before else Spaces.of(pool)
        self._last_tagger: Tagger | None = before._last_tagger if before else None
        if self.spaces.outgrown_by(pool):
            self.spaces, self._last_tagger = Spaces.of(pool), None

    @cached_property
    def classifier(self) -> Classifier | None:
        labelled = [example for example in self.examples if example.intent is not None]
        if not labelled and not self._names:
            return None
        task = labelled, self._names, self._multi_intent
        return Classifier(self.spaces.texts, self.pool, *task, self._prior)

    @cached_property
    def tagger(self) -> Tagger | None:
        if len(self._tags) < 2:
            return None
        tagged = [example for example in self.examples if example.tags is not None]
        tagger = Tagger(self.spaces.words, self.pool, tagged, self._prior, self._last_tagger)
        self._last_tagger = tagger
        return tagger

    @cached_property
    def labels(self) -> LabelSet:
        intents = self.classifier.labels if self.classifier else LabelSet((), ())
        return LabelSet(intents.intents, self._tags, intents.multi_intent)

    @property
    def knows_anything(self) -> bool:
        return bool(self.examples or self._names)

    def points(self, features: Features, rows: np.ndarray, keep: bool = False) -> np.ndarray:
        """(N, D) unit vectors, whose cosines are the texts' likeness."""
        space = self.spaces.texts
        parts = (
            space.at(features, rows, keep) if features is self.pool else space.of(features, rows)
        )
        return space.blended(parts, self.classifier.blend if self.classifier else FIRST_BLEND)

    def scores(self, features: Features, rows: np.ndarray) -> Iterator[Scores]:
        """A part of the rows at a time. There must be a classifier."""
        assert self.classifier
        for part in in_parts(rows, _TEXTS_AT_ONCE):
            yield self.classifier.scores(self.points(features, part))

    def view(self, features: Features, rows: np.ndarray) -> Chunk:
        return self._view(features, rows)[0]

    def guess(self, features: Features, rows: np.ndarray) -> list[Guess]:
        guesses, tags = {}, self.labels.tags
        for positions in batches_by_length(features.lengths[rows]):
            chunk, familiarity = self._view(features, rows[positions])
            paths, tags_probs = chunk.best_tags.tolist(), chunk.best_tags_log_prob.exp().tolist()
            for row, probs in enumerate(chunk.intent_probs.numpy()):
                intent, sureness = self.intent_of(probs)
                path = paths[row][: features.lengths[rows[positions[row]]]]
                guesses[positions[row]] = Guess(
                    intent,
                    [tags[tag] for tag in path] if tags else None,
                    min(1.0, sureness * tags_probs[row]),
                    float(familiarity[row]),
                )
        return [guesses[position] for position in range(len(rows))]

    def rank(
        self, features: Features, rows: np.ndarray, k: int | None
    ) -> list[list[tuple[str, float]]]:
        rankings: list[list[tuple[str, float]]] = [[] for _ in rows]
        for positions in batches_by_length(features.lengths[rows]) if self.classifier else ():
            probs = self.view(features, rows[positions]).intent_probs.tolist()
            for position, row in zip(positions, probs, strict=True):
                pairs = zip(self.labels.intents, row, strict=True)
                rankings[position] = sorted(pairs, key=lambda pair: -pair[1])[:k]
        return rankings

    def familiarity(self, features: Features, rows: np.ndarray) -> np.ndarray:
        if not self.classifier:
            return np.zeros(len(rows), np.float32)
        return np.concatenate([part.familiarity for part in self.scores(features, rows)])

    def intent_of(self, probs: np.ndarray) -> tuple[str | None, float]:
        """The best intent for one text's probabilities, and the chance that it is right."""
        intents = self.labels.intents
        if self.labels.multi_intent:
            chosen = (name for name, prob in zip(intents, probs, strict=True) if prob >= 0.5)
            return joined(chosen), float(np.maximum(probs, 1 - probs).prod())
        return intents[probs.argmax()] if intents else None, float(probs.max())

    @cached_property
    def _tags(self) -> tuple[str, ...]:
        return LabelSet.of(self.examples).tags

    @cached_property
    def _slots_of_intents(self) -> np.ndarray:
        assert self.tagger
        return self.tagger.fits(self.labels)

    def _view(self, features: Features, rows: np.ndarray) -> tuple[Chunk, np.ndarray]:
        """With the texts' familiarity."""
        lengths = features.lengths[rows]
        mask = np.arange(lengths.max()) < lengths[:, None]
        points = self.points(features, rows)
        heard_intents = heard_tags = None
        if self._prior:
            full = view(self._prior.network, features, rows)
            heard_intents, heard_tags = full.intent_probs.numpy(), full.slot_probs.numpy()
        intent_probs, familiarity = np.ones((len(rows), 1), np.float32), np.ones(len(rows))
        slot_probs = word_states = np.ones((*mask.shape, 1), np.float32)
        if self.classifier:
            scores = self.classifier.scores(points)
            intent_probs = self.classifier.probs(scores, heard_intents)
            familiarity = scores.familiarity
        if self.tagger:
            words, shares = self.spaces.words.points(features, rows), intent_probs + 1e-6
            fits = shares @ self._slots_of_intents / shares.sum(1, keepdims=True)
            slot_probs = self.tagger.probs(words, mask, fits, heard_tags)
            word_states = padded(words, mask)
        paths, log_probs = best_paths(slot_probs, mask)
        chunk = Chunk(
            intent_probs=torch.from_numpy(intent_probs),
            slot_probs=torch.from_numpy(slot_probs),
            best_tags=torch.from_numpy(paths),
            best_tags_log_prob=torch.from_numpy(log_probs).float(),
            sentence_state=torch.from_numpy(points),
            word_states=torch.from_numpy(word_states),
            mask=torch.from_numpy(mask),
            multi_intent=self.labels.multi_intent,
        )
        return chunk, familiarity
