"""What other platforms export. `docs/platforms.md` describes each."""

from collections.abc import Iterable, Iterator
from typing import Any

from viraal_pipeline.corpus.formats import rasa_json
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source


def read_json(source: Source, first: Any, items: Iterable[tuple[str, Any]]) -> Iterator[Row] | None:
    """The rows, if the first of a JSON file's `items` shows it to be a platform's export."""
    if isinstance(first, dict) and rasa_json.KEY in first:
        return rasa_json.read(source, first[rasa_json.KEY])
    return None
