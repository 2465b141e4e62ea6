"""What the held-out rows say: scores, the curve so far, each label's errors, and advice."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.intervals import Interval, score_interval
from viraal_pipeline.evaluation.metrics import tallies
from viraal_pipeline.labelling.report.advice import Advice, advise

ENOUGH_EXAMPLES = 5  # four of four still allow that half are missed


@dataclass
class LabelResult:
    """How one intent or slot fared."""

    n_examples: int = 0
    n_found: int = 0
    n_false: int = 0  # given where it does not belong
    taken_for: Counter[str] = field(default_factory=Counter)

    @property
    def found(self) -> Interval | None:
        return _share(self.n_found, self.n_examples)


@dataclass(frozen=True)
class Assessment:
    n_held_out: int
    curve: dict[int, dict[str, Interval]]  # by number of training labels; the last is this round's
    results: dict[str, dict[str, LabelResult]]  # by kind, "intent" or "slot", and name
    advice: Advice

    @property
    def scores(self) -> dict[str, Interval]:
        return self.curve[max(self.curve)]

    def weakest(self, kind: str) -> list[str]:
        """The names that failed, those surest to be weak first.

        A wrong intent counts against the true one, not the one that received it. A false slot
        may have no true one to count against.
        """
        shares = {
            name: _share(each.n_found, each.n_examples + (each.n_false if kind == "slot" else 0))
            for name, each in self.results[kind].items()
        }
        failed = [(share.high, name) for name, share in shares.items() if share and share.value < 1]
        return [name for _, name in sorted(failed)]


def assess(
    gold: Sequence[Utterance], answers: Mapping[int, Sequence[Utterance]], n_next: int
) -> Assessment:
    """`answers` are those of each round's model, by its number of labels. A round adds `n_next`."""
    counts = {n: tallies(gold, answers[n]) for n in sorted(answers)}
    curve = {
        n: {name: found for name, rows in by_metric.items() if (found := score_interval(rows))}
        for n, by_metric in counts.items()
    }
    results = _results(gold, answers[max(answers)])
    return Assessment(len(gold), curve, results, advise(counts, n_next))


def _results(
    gold: Sequence[Utterance], answers: Sequence[Utterance]
) -> dict[str, dict[str, LabelResult]]:
    results: dict[str, dict[str, LabelResult]] = {
        kind: defaultdict(LabelResult) for kind in ("intent", "slot")
    }

    def compare(kind: str, true: dict[range, str], guessed: dict[range, str]) -> None:
        for place, name in true.items():
            result = results[kind][name]
            result.n_examples += 1
            if guessed.get(place) == name:
                result.n_found += 1
            elif place in guessed:
                result.taken_for[guessed[place]] += 1
        for place, name in guessed.items():
            results[kind][name].n_false += true.get(place) != name

    for truth, guess in zip(gold, answers, strict=True):
        if truth.intent is not None and guess.intent is not None:
            whole = range(len(truth.text))
            compare("intent", {whole: truth.intent}, {whole: guess.intent})
        if truth.slots is not None and guess.slots is not None:
            true, guessed = (
                {range(span.start, span.end): span.label for span in spans}
                for spans in (truth.slots, guess.slots)
            )
            compare("slot", true, guessed)
    return {kind: dict(by_name) for kind, by_name in results.items()}


def _share(n_right: int, n_all: int) -> Interval | None:
    return score_interval(np.column_stack([np.arange(n_all) < n_right, np.ones(n_all)]))
