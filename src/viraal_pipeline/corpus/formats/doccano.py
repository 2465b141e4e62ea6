"""doccano's lists: `label` holds slots or intents, by the kind of project, and `cats` intents."""

from collections import Counter
from typing import Any

from viraal_pipeline.corpus.formats.cells import as_text


def is_slots(label: Any) -> bool:
    return isinstance(label, list) and any(isinstance(item, list | dict) for item in label)


def one_intent(names: list[Any], notices: Counter[str]) -> str:
    """Several intents become one, as ATIS spells it."""
    distinct = sorted({as_text(name).strip() for name in names} - {""})
    if len(distinct) > 1:
        notices["rows with several intents, joined by #"] += 1
    return "#".join(distinct)
