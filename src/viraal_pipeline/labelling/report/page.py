"""A round's report: one self-contained page, which quotes no text."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import jinja2

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.labelling.report.assessment import ENOUGH_EXAMPLES, LabelResult
from viraal_pipeline.labelling.report.outcome import Outcome


class _Line(NamedTuple):
    name: str
    meaning: str
    n_training: int
    result: LabelResult


def render_page(outcome: Outcome) -> str:
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return (
        jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
        .from_string(template)
        .render(
            outcome=outcome,
            assessment=outcome.assessment,
            round=outcome.plan.round.number,
            now=datetime.now().astimezone(),
            metrics=METRICS,
            enough=ENOUGH_EXAMPLES,
            tables={kind: _lines(outcome, kind) for kind in ("intent", "slot")},
        )
    )


def _lines(outcome: Outcome, kind: str) -> list[_Line]:
    """Every name: the weakest first, and those with the fewest held-out examples last."""
    ledger, assessment = outcome.plan.ledger, outcome.assessment
    if kind == "intent":
        meanings, learnt = ledger.offered.intents, Counter(row.intent for row in ledger.training)
    else:
        meanings = ledger.offered.slots
        learnt = Counter(span.label for row in ledger.training for span in row.slots or ())
    results = assessment.results[kind] if assessment else {}
    lines = {
        name: _Line(name, meanings.get(name, ""), learnt[name], results.get(name, LabelResult()))
        for name in [*meanings, *results]
    }
    failed = [lines.pop(name) for name in assessment.weakest(kind)] if assessment else []
    return failed + sorted(lines.values(), key=lambda line: -line.result.n_examples)
