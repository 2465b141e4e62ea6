"""What the held-out rows say: scores, the curve so far, each label's errors, and advice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.intervals import Interval, score_interval, share_interval
from viraal_pipeline.evaluation.metrics import LabelResults, label_results, tallies
from viraal_pipeline.labelling.report.advice import Advice, advise

ENOUGH_EXAMPLES = 5  # four of four still allow that half are missed


@dataclass(frozen=True)
class Assessment:
    n_held_out: int
    curve: dict[int, dict[str, Interval]]  # by number of training labels; the last is this round's
    results: LabelResults
    advice: Advice

    @property
    def scores(self) -> dict[str, Interval]:
        return self.curve[max(self.curve)]

    def weakest(self, kind: str) -> list[str]:
        """The names that failed, those surest to be weak first.

        A wrong intent counts against the true one, not the one that received it. A false slot
        may have no true one to count against.
        """
        failed = []
        for name, each in self.results[kind].items():
            n_all = each.n_examples + (each.n_false if kind == "slot" else 0)
            if (share := share_interval(each.n_found, n_all)) and share.value < 1:
                failed.append((share.high, name))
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
    results = label_results(gold, answers[max(answers)])
    return Assessment(len(gold), curve, results, advise(counts, n_next))
