"""The sheets that earlier rounds wrote, as they now lie in their folders."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import ReadOptions, Row, iter_rows
from viraal_pipeline.labelling.exchange.folders import files_in
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import parse_row_id


def next_number(folder: Path, at_least: int) -> int:
    """A sheet may be older than the store, and its name must not be taken for a new one's."""
    names = (re.match(r"(?:batch|review)_(\d{3,6})(?!\d)", path.name) for path in files_in(folder))
    return max([at_least, *(int(name[1]) + 1 for name in names if name)])


def finished_in_place(folder: Path, ledger: Ledger) -> Counter[Path]:
    """Rows that were filled in where the sheet was written, and never handed in."""
    return Counter(
        path
        for path, key, _, row in _rows(folder)
        if row.status != "open" and key not in ledger.history and key not in ledger.forgotten
    )


def pending_reviews(folder: Path, ledger: Ledger) -> dict[str, Path]:
    """By key, the newest sheet that asks for a check which has not come back."""
    newest = {key: (path, review) for path, key, review, _ in _rows(folder)}
    return {
        key: path
        for key, (path, review) in newest.items()
        if key in ledger.history
        and (key in ledger.labels or key in ledger.to_resort or ledger.waiting(key))
        and all(each.review != review for each in ledger.history[key])
    }


def _rows(folder: Path) -> Iterator[tuple[Path, str, str | None, Row]]:
    for path in files_in(folder):
        with suppress(InputError):  # its faults are listed when it is handed in
            for row in iter_rows(path, ReadOptions(), Counter()):
                key, review = parse_row_id(row.utterance.id)
                if key:
                    yield path, key, review, row
