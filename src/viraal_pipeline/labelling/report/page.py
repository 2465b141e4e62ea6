"""A round's report: one self-contained page, which quotes no text."""

from collections import Counter
from datetime import datetime
from pathlib import Path

import jinja2

from viraal_pipeline.evaluation.metrics import METRICS, LabelResult
from viraal_pipeline.labelling.report.assessment import ENOUGH_EXAMPLES, Assessment
from viraal_pipeline.labelling.report.outcome import Outcome
from viraal_pipeline.labelling.store.scheme import name_counts


def render_page(outcome: Outcome) -> str:
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    jinja = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    ledger, assessment = outcome.plan.ledger, outcome.assessment
    intents, slots = name_counts(ledger.training)
    return jinja.from_string(template).render(
        outcome=outcome,
        assessment=assessment,
        round=outcome.plan.round.number,
        now=datetime.now().astimezone(),
        metrics=METRICS,
        enough=ENOUGH_EXAMPLES,
        tables={
            "intent": _lines("intent", ledger.offered.intents, intents, assessment),
            "slot": _lines("slot", ledger.offered.slots, slots, assessment),
        },
    )


def _lines(
    kind: str, meanings: dict[str, str], learnt: Counter[str], assessment: Assessment | None
) -> list[tuple[str, str, int, LabelResult]]:
    """Every name: the weakest first, and those with the fewest held-out examples last."""
    results = {name: LabelResult() for name in meanings}
    results |= assessment.results[kind] if assessment else {}
    failed = assessment.weakest(kind) if assessment else []
    others = [name for name in results if name not in failed]
    others.sort(key=lambda name: -results[name].n_examples)
    return [(name, meanings.get(name, ""), learnt[name], results[name]) for name in failed + others]
