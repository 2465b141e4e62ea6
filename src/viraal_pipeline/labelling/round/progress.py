"""Where a project stands, as JSON: the last round's scores, under today's names and counts."""

from collections import Counter
from typing import Any

from viraal_pipeline.evaluation.by_label import KINDS, LabelResult
from viraal_pipeline.labelling.round.advice import UNMEASURED
from viraal_pipeline.labelling.round.assessment import Line, table
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.round_models import last_assessment
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.scheme import Kind

_UNSCORED: dict[str, Any] = {
    **dict.fromkeys(("round", "method", "scored", "caveat", "macro_f1", "threshold")),
    **{"n_labels": 0, "n_rows": 0, "metrics": {}, "curve": [], "advice": UNMEASURED._asdict()},
}


def progress(desk: Desk, ledger: Ledger) -> dict[str, Any]:
    """It quotes no text."""
    found = _UNSCORED | (last_assessment(desk) or {})
    for kind in KINDS:
        results = _still_true(kind, found.get("results", {}).get(kind, {}), ledger)
        found[f"{kind}s"] = list(map(_as_json, table(kind, ledger, results)))
    return {key: value for key, value in found.items() if key != "results"}


def _still_true(kind: str, counts: dict[str, list[Any]], ledger: Ledger) -> dict[str, LabelResult]:
    """A name that was merged or retired since has no score until the next training."""
    in_use = {line.name for line in table(kind, ledger, {})}
    section: Kind = "intents" if kind == "intent" else "slots"
    present = {old: ledger.scheme.present_name(section, old) for old in counts}
    n_merged = Counter(present.values())
    return {
        name: LabelResult(*counts[old])
        for old, name in present.items()
        if name in in_use and n_merged[name] == 1
    }


def _as_json(line: Line) -> dict[str, Any]:
    result, found = line.result, line.result.found
    return {
        "name": line.name,
        "description": line.description,
        "count": line.n_labels,
        "n_examples": result.n_examples,
        "n_found": result.n_found,
        "n_false": result.n_false,
        "f1": result.f1 if found else None,
        "low": found.low if found else None,
        "high": found.high if found else None,
    }
