"""A saved model's answers to labelled rows, beside the right ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from viraal_pipeline.corpus.bio import spans_to_tags
from viraal_pipeline.corpus.names import Spellings
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.confidence import judge, reliability
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.models.inference import Guess


class Answered(NamedTuple):
    truth: Utterance
    answer: Utterance  # cut into words as `predict` cuts it, whatever tokens the truth came with
    confidence: float

    @property
    def guess(self) -> Guess:
        words, slots = self.answer.words, self.answer.slots
        tags = None if slots is None else spans_to_tags(words, slots)
        return Guess(self.answer.intent, tags, self.confidence)


@dataclass(frozen=True)
class Exam:
    rows: Sequence[Answered]

    @classmethod
    def sat_by(
        cls,
        model: Callable[[Sequence[Utterance]], list[Guess]],
        gold: Sequence[Utterance],
        renamings: Sequence[Callable[[Utterance], Utterance]] = (),
    ) -> "Exam":
        """Both sides are renamed, since the file may be older than a renaming, or the model."""
        texts = [replace(row, tokens=None) for row in gold]
        guesses = model(texts)
        both = [*gold, *map(Guess.applied_to, guesses, texts)]
        for renamed in renamings:
            both = list(map(renamed, both))
        both = Spellings().unify(both)
        confidences = [guess.confidence for guess in guesses]
        return cls(list(map(Answered, both[: len(gold)], both[len(gold) :], confidences)))

    def __len__(self) -> int:
        return len(self.rows)

    def split(self, is_chosen: Sequence[bool]) -> tuple["Exam", "Exam"]:
        """The chosen rows, and the others."""
        pairs = list(zip(self.rows, is_chosen, strict=True))
        return Exam([row for row, yes in pairs if yes]), Exam(
            [row for row, yes in pairs if not yes]
        )

    def scores(self) -> dict[str, Any]:
        return score([row.truth for row in self.rows], [row.answer for row in self.rows])

    def reliability(self) -> dict[str, Any] | None:
        """None if no row has every kind of label that the model gives."""
        truths = [replace(row.truth, tokens=None) for row in self.rows]
        confidences, right = judge(truths, [row.guess for row in self.rows])
        return reliability(confidences, right) if len(right) else None
