"""What the commands that judge models share: sitting the exam, and tables for people."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from viraal_pipeline import load_model
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.reading import read
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.corpus.intents import with_usual_intents
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.exam import Answer, Sitting, mark_exams
from viraal_pipeline.labelling.store.scheme import Scheme, scheme_around
from viraal_pipeline.models.learnt import find_exact_record
from viraal_pipeline.models.versions import newest_version


def sit(
    models: Sequence[Path],
    file: Path,
    options: ReadOptions,
    out_of_scope: Sequence[str] = (),
    threshold: float | None = None,
) -> list[Sitting]:
    gold = [row for row in read(file, options) if row.is_labelled]
    if not gold:
        raise InputError(f"{file}: holds no labelled row")

    def with_usual_intent(row: Utterance) -> Utterance:
        return with_usual_intents([row], out_of_scope)[0]

    answers: list[list[Answer]] = []
    renamings: list[Callable[[Utterance], Utterance]] = [with_usual_intent]
    about = []
    for version in [newest_version(model) for model in models]:
        loaded = load_model(version)
        answers.append([*loaded.answer(gold)])
        renamings += [each.renamed for each in _schemes(version, loaded.about)]
        learnt, advice = find_exact_record(version) or loaded.learnt, loaded.about.get("threshold")
        about.append((learnt, loaded.calibration is not None, advice and advice["value"]))
    mark = partial(mark_exams, gold, renamings=[*renamings, with_usual_intent], threshold=threshold)
    return [Sitting(exam, *each, mark) for exam, each in zip(mark(answers), about, strict=True)]


def _schemes(version: Path, about: dict[str, Any]) -> list[Scheme]:
    """That of the model's workspace. For a copy: the one it was trained under, then this one's."""
    if own := scheme_around(version):
        return [own]
    here = scheme_around(Path("conf"))  # any path in the current folder
    return [Scheme.parse(about.get("scheme", {})), here or Scheme()]


def show(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """On standard error, which leaves standard output to the JSON. A float is shown in points."""
    if not (rows := list(rows)):
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, cell in zip(columns, rows[0], strict=True):
        justify: Any = "right" if isinstance(cell, int | float) else "left"
        table.add_column(column, justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    console.print(f"\n{title}", table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{100 * value:.1f}"
    text = "-" if value is None else str(value)
    # A message must not reach the terminal as an escape sequence.
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
