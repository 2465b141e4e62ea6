"""What a round has to say, in plain lines that quote no text."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.evaluation.by_label import KINDS
from viraal_pipeline.evaluation.confidence import MIN_ROWS
from viraal_pipeline.evaluation.intervals import Interval
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.labelling.exchange.intake import Intake
from viraal_pipeline.labelling.exchange.written import pending_reviews
from viraal_pipeline.labelling.report.notes import notes
from viraal_pipeline.labelling.round.advice import UNMEASURED, Advice
from viraal_pipeline.labelling.round.assessment import (
    ENOUGH_EXAMPLES,
    Assessment,
    Basis,
    Line,
    table,
)
from viraal_pipeline.labelling.round.handout import Handout, Sheets
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.sample import Sample

if TYPE_CHECKING:
    from viraal_pipeline.labelling.round.trained import Trained

_NO_NEWS = "Nothing new, so nothing was changed."


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    changed: bool
    news: list[str]
    warnings: list[str]
    next_steps: list[str]
    assessment: Assessment | None
    losses: Sequence[tuple[str, int, float]]

    @property
    def has_page(self) -> bool:
        """One without scores would hide the last round's."""
        return self.changed and (self.plan.trains or not self.plan.ledger.rounds)

    @property
    def advice(self) -> Advice:
        return self.assessment.advice if self.assessment else UNMEASURED

    def on_labels(self) -> Iterator[str]:
        """What one score for all intents and slots would hide."""
        if not ((assessment := self.assessment) and assessment.scores):
            return
        ledger, rows = self.plan.ledger, assessment.kind_of_rows
        for kind in KINDS:
            lines = table(kind, ledger, assessment.results[kind])
            for line in lines[: bool(assessment.weakest(kind))]:
                result = line.result
                faults = [
                    result.n_examples
                    and f"found in {result.n_found} of {result.n_examples} {rows} examples",
                    result.n_false and f"given falsely {result.n_false}×",
                ]
                said = ", and ".join(map(str, filter(None, faults)))
                yield f"The weakest {kind} is {line.name}: {said}."
                if self.was_mostly_held_out(line):
                    yield (
                        f"But the scored twin had only {line.n_labels - result.n_examples} of its "
                        f"{line.n_labels} labels to learn from. The saved model learnt them all."
                    )
            lines = [line for line in lines if line.name != OUT_OF_SCOPE]
            if n_unjudged := sum(line.result.n_examples < ENOUGH_EXAMPLES for line in lines):
                yield (
                    f"The scores say little about {n_unjudged} of the {len(lines)} {kind}s, "
                    f"with under {ENOUGH_EXAMPLES} {rows} examples each."
                )
        if met := self.on_intents_met():
            yield met

    def was_mostly_held_out(self, line: Line) -> bool:
        has_twin = self.assessment and self.assessment.basis is Basis.BLIND
        return bool(has_twin) and 2 * line.result.n_examples > line.n_labels

    def on_intents_met(self) -> str | None:
        assert self.assessment
        lines = table("intent", self.plan.ledger, {})
        counts = [line.n_labels for line in lines if line.name != OUT_OF_SCOPE]
        if not (n_met := sum(map(bool, counts))):
            return None
        said = f"The labels have met {n_met} intents"
        if n_once := counts.count(1):
            said += f", {n_once} of them only once, so there may well be more to find"
        n_bare = len(counts) - n_met
        return f"{said}. {n_bare} in the label scheme have no label yet." if n_bare else f"{said}."

    def on_scope(self) -> Iterator[str]:
        if not (assessment := self.assessment):
            return
        if (share := assessment.out_of_scope) and share.value:
            yield (
                f"{share.value:.0%} of the held-out rows fit no intent, so likely between "
                f"{share.low:.0%} and {share.high:.0%} of your texts fit none."
            )
        if inside := assessment.in_scope_accuracy:
            yield f"On the rows that do fit one, intent accuracy is {in_points(inside)}."
        if advised := assessment.threshold:
            target = f"{assessment.target_precision:.0%}"
            flag = f"--threshold {advised.threshold:g}"
            yield (
                f"For {target} of the accepted intents to be right, use `{flag}`"
                if advised.reached
                else f"No threshold yet makes {target} of the accepted intents right. "
                f"The nearest is `{flag}`"
            ) + (
                f": about {advised.coverage:.0%} of the texts are then accepted, "
                f"{advised.precision:.0%} of them rightly, and the rest are called out of scope."
            )
            if advised.simulated:
                few = "held-out rows, in scope or out, are too few for this"
                biased = "labels are no sample of your traffic"
                yield (
                    f"The {biased if assessment.is_cross_validated else few}, "
                    f"so it is an estimate: it supposes that {assessment.supposed_share:.0%} of "
                    "your texts fit no intent, and imitates those by leaving out one intent at a "
                    "time."
                )

    @property
    def on_confidence(self) -> str:
        assert self.assessment
        calibrated, rows = self.assessment.calibrated, f"{self.assessment.kind_of_rows} rows"
        if not calibrated:
            return f"Confidence is not calibrated: under {MIN_ROWS} {rows} have all labels."
        return (
            f"Confidence is calibrated on {calibrated.n_rows} {rows}. Its error is "
            f"{100 * calibrated.error:.1f} points, cross-fitted, against "
            f"{100 * calibrated.raw_error:.1f} uncalibrated."
        )

    def lines(self) -> Iterator[str]:
        yield from self.news
        if assessment := self.assessment:
            yield from _scores(assessment)
            yield self.on_confidence
            if assessment.calibrated:
                yield "  Confidence  Answered  Right, of those"
                for threshold, coverage, accuracy in assessment.calibrated.curve:
                    yield f"  {threshold:10.2f}  {coverage:8.0%}  {in_points(accuracy)}"
            yield from self.on_scope()
            yield f"Advice: {assessment.advice}"
            yield from self.on_labels()
        yield from (f"Note: {warning}" for warning in self.warnings)
        yield from (f"Next: {step}" for step in self.next_steps)


def _scores(assessment: Assessment) -> Iterator[str]:
    if not assessment.scores:
        return
    yield f"On {assessment.n_rows} {assessment.kind_of_rows} rows, with 95% intervals:"
    for metric, score in assessment.scores.items():
        yield f"  {METRICS[metric]}: {in_points(score)}"
    if assessment.macro_f1 is not None:
        yield f"  {METRICS['intent_macro_f1']}: {100 * assessment.macro_f1:.1f}"
    yield from filter(None, [assessment.basis.value, assessment.caveat])


def in_points(score: Interval) -> str:
    return f"{100 * score.value:.1f} ({100 * score.low:.1f} to {100 * score.high:.1f})"


def describe_round(
    plan: Plan,
    intake: Intake,
    sample: Sample | None,
    trained: "Trained | None",
    review: Sheets,
    handout: Handout,
) -> Outcome:
    """Say what happened and what to do next."""
    changed = bool(intake.n_new or intake.n_given_up or plan.trains or handout.batch)
    warnings = list(notes(plan, intake, sample, handout))
    assessment = trained.assessment if trained else None
    may_stop = bool(assessment and not assessment.advice.goes_on)
    news = list(_news(plan, intake, sample, handout)) if changed else [_NO_NEWS]
    steps = list(_next_steps(plan, intake, review, handout, may_stop))
    losses = trained.losses if trained else ()
    return Outcome(plan, changed, news, warnings, steps, assessment, losses)


def _news(plan: Plan, intake: Intake, sample: Sample | None, handout: Handout) -> Iterator[str]:
    ledger = plan.ledger
    n_training, n_held_out = len(ledger.training), len(ledger.held_out)
    if ledger.history:
        took_in = f"Took in {intake.n_new} new answers. " if intake.n_new else ""
        yield (
            f"{took_in}So far {n_training} texts are labelled for training, "
            f"{n_held_out} are held out, and {ledger.n_skipped} were skipped."
        )
    if intake.n_withdrawn:
        yield f"The labels of {intake.n_withdrawn} texts were withdrawn."
    if intake.n_given_up:
        yield f"Returned {intake.n_given_up} open rows to the pool."
    if n_training and plan.has_news and not plan.settings.train:
        yield "No model was trained or saved, since labelling.train is false."
    if sample and (batch := handout.batch):
        n_random = sum(question.held_out for question in batch.questions)
        yield (
            f"Batch {batch.number} asks for {len(batch.questions)} of the pool's "
            f"{sample.n_unasked:,} distinct open texts, {n_random} of them at random to hold out."
        )


def _next_steps(
    plan: Plan, intake: Intake, review: Sheets, handout: Handout, may_stop: bool
) -> Iterator[str]:
    if may_stop and not plan.settings.train_on_held_out:
        yield (
            "to stop, train the final model: run again with "
            "`--params labelling.query_size=0,labelling.train_on_held_out=true`"
        )
    if_wanted = "to go on, " if may_stop or not plan.settings.query_size else ""
    open_rows, to_review = handout.in_sheets + handout.in_label_studio, review.desk.to_review
    for where, n_rows in open_rows.items():
        yield f"{if_wanted}label the {n_rows} open rows in {where}"
    # The new sheet may be saved by now, or not yet.
    to_check = Counter(pending_reviews(to_review, plan.ledger).values())
    to_check |= Counter({to_review / sheet.name: len(sheet.rows) for sheet in review.sheets})
    for path, n_rows in sorted(to_check.items()):
        yield (
            f"check the {n_rows} labels in {os.path.relpath(path)} "
            "(`withdraw` under `done` takes one away)"
        )
    if to_check or handout.in_sheets:
        folder = os.path.relpath(intake.handed_in.folder)
        yield f"put x under `done` in each finished row, save the sheet in {folder}, and run again"
    elif open_rows:
        yield "run again when tasks are submitted"
    if plan.asks and not handout.batch:
        yield "there is nothing left to ask in the pool; for another batch, add files to it"
    elif not open_rows:
        yield "for another batch, run again with labelling.query_size above 0"
