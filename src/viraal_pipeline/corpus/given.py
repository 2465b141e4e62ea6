"""What a caller hands to a model in Python, checked."""

from collections.abc import Iterable, Mapping

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.runtime.answers import Asked


def asked_for(threshold: float | None, top_k: int | None) -> Asked:
    try:
        return Asked(threshold, top_k)
    except ValueError as error:
        raise InputError(str(error)) from None


def numbered(texts: Iterable[str | Utterance], call: str) -> list[Utterance]:
    """With no labels or tokens. A row keeps its id."""
    if isinstance(texts, str):
        raise InputError(f"{call} takes a list of texts: use {call}([text])")
    # To loop over one of these gives its keys or its columns' names.
    is_table = isinstance(texts, Mapping) or hasattr(texts, "columns")
    if is_table or isinstance(texts, bytes) or not isinstance(texts, Iterable):
        hint = f': pass one column, as in {call}(table["text"])' if is_table else ""
        raise InputError(f"{call} takes a list of texts, not {type(texts).__name__}{hint}")
    utterances = []
    for number, text in enumerate(texts, start=1):
        if not isinstance(text, str | Utterance):
            kind = type(text).__name__
            raise InputError(f"{call} takes strings, but text {number} (from 1) is {kind}")
        id_, text = (text.id, text.text) if isinstance(text, Utterance) else (str(number), text)
        utterances.append(Utterance(id_, text))
    return utterances
