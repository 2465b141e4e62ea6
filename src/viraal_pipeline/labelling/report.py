"""A round's report: one self-contained page, which quotes no text."""

import base64
import io
from collections import Counter
from pathlib import Path

import jinja2

from viraal_pipeline.evaluation.metrics import METRICS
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
            figures=_figures(outcome),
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


def _figures(outcome: Outcome) -> dict[str, str]:
    """PNGs in base 64."""
    if not (outcome.assessment and outcome.assessment.scores):
        return {}
    from viraal_pipeline.evaluation.figures import coverage_against_accuracy, held_out_curve

    figures, encoded = {"scores": held_out_curve(outcome.assessment.curve)}, {}
    if outcome.calibrated:
        figures["coverage"] = coverage_against_accuracy(outcome.calibrated.curve)
    for name, figure in figures.items():
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=110)
        encoded[name] = base64.b64encode(png.getvalue()).decode()
    return encoded
