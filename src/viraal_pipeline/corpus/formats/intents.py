"""A cell of intents, in any shape; and tables with a column of 0 and 1 for each intent."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from viraal_pipeline.corpus.formats import native
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.columns import Record, plain_name
from viraal_pipeline.corpus.formats.rows import Routine
from viraal_pipeline.corpus.intents import JOINER, OUT_OF_SCOPE
from viraal_pipeline.corpus.names import same_name

MIXED = f"rows with {OUT_OF_SCOPE} beside an intent, of which the intent counts"
_BITS = {"0": 0, "0.0": 0, "false": 0, "": 0, "1": 1, "1.0": 1, "true": 1}
_PRINTED_BITS = re.compile(r"\[[01]\.?(?:\s+[01]\.?)+\]|[01](?:[,; ] ?[01]){2,}")
_WRAPPERS = ("name", "intent", "label", "choices", "taxonomy")


def decoded(cell: Any) -> Any:
    """A list of 0 and 1 may also come as NumPy prints it, bare, or with its numbers in quotes."""
    if isinstance(cell, str) and _PRINTED_BITS.fullmatch(cell):
        cell = re.findall("[01]", cell)
    cell = native.decoded(cell)
    if isinstance(cell, list) and len(cell) > 1 and all(x in ("0", "1") for x in cell):
        return [int(x) for x in cell]
    return cell


def names_in(cell: Any) -> list[str]:
    """Raise ValueError on what is not a name, a list of names, or a truth value for each name."""
    if isinstance(cell, list):
        # A list in a list is a path in one of Label Studio's trees of choices.
        paths = [item for item in cell if isinstance(item, list)]
        if not all(isinstance(step, str) for path in paths for step in path):
            raise ValueError("holds lists that are neither names nor slots")
        parts = (["/".join(item)] if isinstance(item, list) else names_in(item) for item in cell)
        return [name for names in parts for name in names]
    if not isinstance(cell, dict):
        return [as_text(cell)]
    if all(bit(value) is not None for value in cell.values()):
        return [name for name, value in cell.items() if bit(value)]
    for key in _WRAPPERS:
        if key in cell:
            return names_in(cell[key])
    raise ValueError("holds neither names nor 0 or 1 for each name")


def joined(names: list[str], notices: Counter[str]) -> str:
    """Several intents become one, as ATIS spells it."""
    if len(names) < 2:
        return "".join(names).strip()
    distinct = {same_name(name): name.strip() for name in names if name.strip()}
    if len(distinct) > 1 and OUT_OF_SCOPE in distinct:
        del distinct[OUT_OF_SCOPE]
        notices[MIXED] += 1
    if len(distinct) > 1:
        notices[Routine("rows with several intents, joined by #")] += 1
    return JOINER.join(distinct[key] for key in sorted(distinct))


def denies_all(cells: Iterable[Any]) -> bool:
    """Whether these cells, one for each of several intents, all say no. A blank says nothing."""
    cells = list(cells)
    return len(cells) > 1 and all(bit(cell) == 0 and as_text(cell).strip() for cell in cells)


def bit(cell: Any) -> int | None:
    if isinstance(cell, list | dict):
        return None
    return _BITS.get(str("" if cell is None else cell).strip().lower())


def is_numbers(cell: Any) -> bool:
    return (
        isinstance(cell, list) and len(cell) > 1 and all(isinstance(x, int | float) for x in cell)
    )


def one_hot_columns(records: Iterable[Record]) -> tuple[set[str], bool]:
    """The columns that hold only 0 and 1, and whether they look like intents rather than flags."""
    names: set[str] = set()
    others: set[str] = set()
    rows: Counter[frozenset[str]] = Counter()
    for _, columns, cells in records:
        bits = {columns.header[position]: bit(cells[position]) for position in columns.others}
        others.update(name for name, value in bits.items() if value is None)
        names.update(columns.header[at] for at in columns.others if cells[at] not in ("", None))
        rows[frozenset(name for name, value in bits.items() if value)] += 1
    names = {name for name in names - others if not plain_name(name).startswith(("is_", "has_"))}
    counts: Counter[int] = Counter()
    for row, count in rows.items():
        counts[len(row & names)] += count
    n_varying = sum(0 < sum(name in row for row in rows) < len(rows) for name in names)
    # Flags overlap by chance. Intents that never do may leave many a text with none.
    is_exclusive = n_varying > 2 and max(counts) == 1
    covers_all = n_varying > 1 and counts[0] <= 0.1 * counts.total()
    return names, (is_exclusive or covers_all) and counts[1] >= counts.total() / 2
