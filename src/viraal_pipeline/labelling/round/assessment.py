"""What unseen rows say of a model: scores, the curve so far, each label's errors, and advice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from viraal_pipeline.corpus.intents import JOINER, OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation import threshold as thresholds
from viraal_pipeline.evaluation.by_label import LabelResult, LabelResults, label_results
from viraal_pipeline.evaluation.confidence import Calibrated
from viraal_pipeline.evaluation.intervals import Interval, score_interval, share_interval
from viraal_pipeline.evaluation.metrics import METRICS, score, tallies
from viraal_pipeline.labelling.round.advice import UNTRIED, Advice, advise
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.scheme import name_counts

ENOUGH_EXAMPLES = 5  # four of four still allow that half are missed
N_FOLDS = 3  # with the saved model, two trainings for each of two cores
_CAVEAT = (
    "Cross-validation flatters labels that were not drawn at random from real messages, such as "
    "examples that somebody wrote, and it is hard on those that the model asked for."
)


class Basis(Enum):
    """Which model the scores are of."""

    SAVED = "The scores are of the model itself, which never saw the held-out rows."
    BLIND = (
        "The scores are of a twin of the saved model, trained without the held-out rows. "
        "The saved model learnt those too."
    )
    FOLDS = (
        f"The scores are of {N_FOLDS} models, each tried on the part of the labels that it "
        "lacked. The saved model learnt all the parts."
    )


class Line(NamedTuple):
    """Of the table of intents, or of slots."""

    name: str
    description: str
    n_labels: int
    result: LabelResult


@dataclass(frozen=True)
class Assessment:
    basis: Basis
    n_rows: int
    curve: dict[int, dict[str, Interval]]  # by number of training labels; the last is this round's
    macro_f1: float | None
    results: LabelResults
    advice: Advice
    out_of_scope: Interval | None  # the share of texts, where the rows were drawn at random
    in_scope_accuracy: Interval | None  # on the other rows, if some fit no intent
    n_met: dict[int, int] = field(default_factory=dict)  # the intents that each model knew
    calibrated: Calibrated | None = None
    target_precision: float | None = None
    threshold: thresholds.Advice | None = None

    @property
    def scores(self) -> dict[str, Interval]:
        return self.curve[max(self.curve)]

    @property
    def is_cross_validated(self) -> bool:
        return self.basis is Basis.FOLDS

    @property
    def kind_of_rows(self) -> str:
        return "cross-validated" if self.is_cross_validated else "held-out"

    @property
    def caveat(self) -> str | None:
        return _CAVEAT if self.is_cross_validated else None

    @property
    def supposed_share(self) -> float:
        """Out of scope, for a threshold that has to be estimated: a half, unless random rows rule
        that out. Rows with none show nothing, since a team may have skipped such texts."""
        seen = self.out_of_scope
        return min(0.5, seen.high) if seen and seen.value and not self.is_cross_validated else 0.5

    def weakest(self, kind: str) -> list[str]:
        return _weakest(kind, self.results[kind])

    def for_card(self) -> dict[str, Any]:
        """What a saved model says of itself."""
        card: dict[str, Any] = {}
        if self.scores:
            scores = {metric: each._asdict() for metric, each in self.scores.items()}
            card["score"] = self._method() | {"n_labels": max(self.curve), **scores}
        if self.calibrated:
            card["n_calibration"] = self.calibrated.n_rows
            card["calibration_error"] = self.calibrated.error
        if self.threshold:
            card["threshold"] = self._threshold()
        return card

    def as_json(self) -> dict[str, Any]:
        """It quotes no text."""
        curve = [
            {"n_labels": n, "n_intents": self.n_met.get(n)}
            | {metric: each._asdict() for metric, each in scores.items()}
            for n, scores in self.curve.items()
            if scores
        ]
        return {
            **self._method(),
            "metrics": {metric: METRICS[metric] for metric in self.scores},
            "curve": curve,
            "advice": self.advice._asdict(),
            "threshold": self._threshold(),
            "results": {
                kind: {name: [r.n_examples, r.n_found, r.n_false] for name, r in results.items()}
                for kind, results in self.results.items()
            },
        }

    def _method(self) -> dict[str, Any]:
        return {
            "method": "cross_validation" if self.is_cross_validated else "held_out",
            "n_rows": self.n_rows,
            "is_of_saved_model": self.basis is Basis.SAVED,
            "scored": self.basis.value,
            "caveat": self.caveat,
            "macro_f1": self.macro_f1,
        }

    def _threshold(self) -> dict[str, Any] | None:
        return self.threshold.for_card(self.target_precision) if self.threshold else None


def assess(
    gold: Sequence[Utterance],
    answers: Mapping[int, Sequence[Utterance]],
    n_next: int,
    basis: Basis = Basis.SAVED,
) -> Assessment:
    """`answers` are those of each round's model, by its number of labels. A round adds `n_next`."""
    counts, newest = {n: tallies(gold, answers[n]) for n in sorted(answers)}, answers[max(answers)]
    curve = {
        n: {name: found for name, rows in by_metric.items() if (found := score_interval(rows))}
        for n, by_metric in counts.items()
    }
    macro_f1, results = score(gold, newest)["intent_macro_f1"], label_results(gold, newest)
    intents = [row.intent for row in gold if row.intent is not None]
    n_outside = intents.count(OUT_OF_SCOPE)
    is_inside = [row.intent != OUT_OF_SCOPE for row in gold]
    on_intents = counts[max(counts)]["intent_accuracy"]
    inside = score_interval(on_intents[is_inside]) if n_outside else None
    if basis is Basis.FOLDS:
        return Assessment(basis, len(gold), curve, macro_f1, results, UNTRIED, None, inside)
    advice, outside = advise(counts, n_next), share_interval(n_outside, len(intents))
    return Assessment(basis, len(gold), curve, macro_f1, results, advice, outside, inside)


def table(kind: str, ledger: Ledger, scored: Mapping[str, LabelResult]) -> list[Line]:
    """Every name: the weakest first, and those that were tried on the fewest examples last."""
    intents, slots = name_counts(ledger.labels.values(), apart=True)
    descriptions = ledger.offered.intents if kind == "intent" else ledger.offered.slots
    counts = intents if kind == "intent" else slots
    # An intent of several names is scored name by name.
    single = [name for name in descriptions if kind == "slot" or JOINER not in name]
    results = {name: LabelResult() for name in (*single, *counts)} | dict(scored)
    failed = _weakest(kind, scored)
    others = [name for name in results if name not in failed]
    others.sort(key=lambda name: -results[name].n_examples)
    return [
        Line(name, descriptions.get(name, ""), counts[name], results[name])
        for name in failed + others
    ]


def _weakest(kind: str, results: Mapping[str, LabelResult]) -> list[str]:
    """The names that failed, those surest to be weak first.

    A wrong intent counts against the true one, not the one that received it. A false slot may have
    no true one to count against.
    """
    failed = []
    for name, each in results.items():
        n_all = each.n_examples + (each.n_false if kind == "slot" else 0)
        if (share := share_interval(each.n_found, n_all)) and share.value < 1:
            failed.append((share.high, name))
    return [name for _, name in sorted(failed)]
