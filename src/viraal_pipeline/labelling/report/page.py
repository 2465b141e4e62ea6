"""A round's report: one self-contained page, which quotes no text."""

from datetime import datetime
from pathlib import Path

import jinja2

from viraal_pipeline.evaluation.by_label import KINDS
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.labelling.report.outcome import Outcome
from viraal_pipeline.labelling.round.assessment import ENOUGH_EXAMPLES, table


def render_page(outcome: Outcome) -> str:
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    jinja = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    ledger, assessment = outcome.plan.ledger, outcome.assessment
    results = assessment.results if assessment else {}
    return jinja.from_string(template).render(
        outcome=outcome,
        assessment=assessment,
        round=outcome.plan.round.number,
        now=datetime.now().astimezone(),
        metrics=METRICS,
        enough=ENOUGH_EXAMPLES,
        tables={kind: table(kind, ledger, results.get(kind, {})) for kind in KINDS},
    )
