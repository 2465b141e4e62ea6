"""Erasing texts from what the product stores."""

import shutil
from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path

from viraal_pipeline.labelling.records import text_key
from viraal_pipeline.labelling.search import Wanted
from viraal_pipeline.labelling.store import LabelStore


def forget(texts: Collection[str], store: LabelStore, cache: Path) -> int:
    """Returns how many answers were erased. Safe to repeat after a kill."""
    n_erased = store.forget({text_key(text) for text in texts})
    if cache.exists():
        shutil.rmtree(cache)
    return n_erased


def texts_containing(wanted: Wanted, store: LabelStore, others: Iterable[str] = ()) -> set[str]:
    asked = (question.utterance.text for batch in store.batches() for question in batch.questions)
    answered = (answer.utterance.text for answer in store.answers())
    return set(filter(wanted.is_in, chain(asked, answered, others)))
