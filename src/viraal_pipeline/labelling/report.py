"""A round's report: one self-contained page, which quotes no text."""

import base64
import io
from collections import Counter
from pathlib import Path

import jinja2

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.labelling.assessment import Assessment
from viraal_pipeline.labelling.ledger import Ledger
from viraal_pipeline.labelling.outcome import Outcome, in_points


def render_page(outcome: Outcome, ledger: Ledger) -> str:
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    assessment, labelled = outcome.assessment, ledger.labels.values()
    return (
        jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
        .from_string(template)
        .render(
            outcome=outcome,
            assessment=assessment,
            figure=_curve_as_png(assessment) if assessment and assessment.scores else None,
            metrics=METRICS,
            in_points=in_points,
            names={
                "Intent": (ledger.offered.intents, Counter(row.intent for row in labelled)),
                "Slot": (
                    ledger.offered.slots,
                    Counter(span.label for row in labelled for span in row.slots or ()),
                ),
            },
        )
    )


def _curve_as_png(assessment: Assessment) -> str:
    from viraal_pipeline.evaluation.figures import held_out_curve

    png = io.BytesIO()
    held_out_curve(assessment.curve).savefig(png, format="png", dpi=110)
    return base64.b64encode(png.getvalue()).decode()
