"""The `viraal` command. Each subcommand imports torch only if it needs a model."""

import json
import os
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import Any, cast

import click

from viraal_pipeline.convert import convert
from viraal_pipeline.corpus.formats import ReadOptions, iter_utterances, json_files
from viraal_pipeline.corpus.formats.pipes import arrived_lines, is_pipe
from viraal_pipeline.corpus.formats.registry import named_format
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.errors import InputError
from viraal_pipeline.read_options import read_options

_EXISTING = click.Path(exists=True, path_type=Path)
_TEXTS_AT_ONCE = 1024


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except OSError as error:
            raise InputError(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="viraal-pipeline")
def main() -> None:
    """Intent and slot models from few labels. Training runs through `kedro run`."""


main.add_command(convert)


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Make a workspace in which the `kedro` commands run."""
    from viraal_pipeline.workspace import create_workspace

    create_workspace(folder)
    click.echo(f"Made a workspace in {folder}. There, `kedro run` runs the demo.")


@main.command()
@click.argument("model", type=_EXISTING)
@click.argument("file", type=_EXISTING)
@click.option(
    "--calibration", is_flag=True, help="Add the calibration error, and accuracy by threshold."
)
@read_options
def evaluate(model: Path, file: Path, calibration: bool, options: ReadOptions) -> None:
    """Score a saved model on a labelled corpus, as one JSON object."""
    gold = [row for row in _read(file, options) if row.is_labelled]
    if not gold:
        raise InputError(f"{file}: holds no labelled row")
    from viraal_pipeline.evaluation.confidence import judge, reliability
    from viraal_pipeline.evaluation.metrics import score
    from viraal_pipeline.models.model import load_model

    loaded = load_model(model)
    guesses = loaded.guess(gold)
    predicted = [guess.applied_to(row) for guess, row in zip(guesses, gold, strict=True)]
    scores: dict[str, Any] = score(gold, predicted)
    if calibration:
        confidences, right = judge(gold, guesses)
        if not len(right):
            raise InputError(f"{file}: --calibration needs rows with every label the model gives")
        is_calibrated = loaded.calibration is not None
        scores["calibration"] = {"calibrated": is_calibrated, **reliability(confidences, right)}
    click.echo(json.dumps(scores))


@main.command()
@click.argument("model", type=_EXISTING)
@click.argument("file", type=click.Path(exists=True, allow_dash=True, path_type=Path), default="-")
@read_options
def predict(model: Path, file: Path, options: ReadOptions) -> None:
    """Answer each text of a corpus, or each line of standard input, in JSON Lines."""
    from viraal_pipeline.models.model import load_model

    loaded = load_model(model)
    for batch in _batches(file, options):
        lines = (json.dumps(answer, ensure_ascii=False) for answer in loaded.answer(batch))
        click.echo("\n".join(lines).encode())


@main.command()
@click.argument("file", type=_EXISTING)
@click.option("--env", metavar="NAME", help="The Kedro environment of your rounds.")
@click.option("--containing", is_flag=True, help="Also erase every text that contains one of them.")
@read_options
def forget(file: Path, env: str | None, containing: bool, options: ReadOptions) -> None:
    """Erase FILE's texts, and their labels, from this workspace's store and caches for good."""
    from viraal_pipeline.labelling.forget import forget, texts_containing
    from viraal_pipeline.labelling.search import Wanted, files_holding
    from viraal_pipeline.workspace import open_catalog

    texts = {row.text for row in _read(file, options.without_labels())}
    if not texts:
        raise InputError(f"{file}: holds no text, so nothing was erased")
    catalog, settings = open_catalog(Path.cwd(), env)
    wanted = Wanted(texts)
    with closing(catalog["label_store"]):
        desk = catalog["label_store"].open()
        if containing:
            texts |= texts_containing(wanted, desk.store, catalog.load("pool_files"))
        n_erased = forget(texts, desk.store, catalog.load("workbench").cache)
        n_left = len(texts_containing(wanted, desk.store))
        used_server = any(batch.format == "label_studio" for batch in desk.store.batches())
    click.echo(
        f"Erased {n_erased} answers and the caches. No round will take in these texts again."
    )
    if n_left:
        click.echo(f"{n_left} longer texts in the store contain one; --containing erases them too.")
    folders = [Path(), desk.to_label, desk.to_review]
    folders += [catalog[name].path for name in ("pool_files", "label_files")]
    for path, is_sure in files_holding(wanted, folders, [settings.pool, settings.labels]):
        click.echo(
            f"{'Still holds one' if is_sure else 'Cannot be searched'}: {os.path.relpath(path)}"
        )
    if used_server:
        click.echo("Label Studio may hold them too: delete their tasks there.")
    if desk.has_model:
        click.echo("Saved models hold no text, but learnt from it. The next round trains afresh.")


def _read(
    file: Path,
    options: ReadOptions,
    keep_unusable: bool = False,
    stream: BufferedIOBase | None = None,
) -> Generator[Utterance, None, None]:
    notices: Counter[str] = Counter()
    yield from iter_utterances(file, options, notices, keep_unusable, stream)
    for notice, count in notices.items():
        click.echo(f"{file}: {notice}: {count}", err=True)


def _batches(file: Path, options: ReadOptions) -> Iterator[list[Utterance]]:
    stdin = cast(BufferedIOBase, sys.stdin.buffer) if file == Path("-") else None
    name = Path("standard input") if stdin else file
    if (stdin or is_pipe(file)) and named_format(name, options.format) == "lines":
        if options.text_column or options.keep_column:
            raise InputError(f"{name}: plain lines have no columns; name the format with --from")
        with nullcontext(stdin) if stdin else file.open("rb") as pipe:
            yield from _live_batches(name, pipe, options)
    else:
        rows = _read(name, options.without_labels(), keep_unusable=True, stream=stdin)
        with closing(rows):  # so that a pipe's copy is deleted at once
            while batch := list(islice(rows, _TEXTS_AT_ONCE)):
                yield batch


def _live_batches(
    name: Path, pipe: BufferedIOBase, options: ReadOptions
) -> Iterator[list[Utterance]]:
    first = 1
    try:
        for lines in arrived_lines(pipe, options.encoding, _TEXTS_AT_ONCE):
            if first == 1 and not options.format and json_files.recognises(lines[0]):
                click.echo(f"{name}: read as plain lines; for JSON, add --from jsonl", err=True)
            yield [Utterance(str(number), line) for number, line in enumerate(lines, first)]
            first += len(lines)
    except UnicodeError:
        encoding = options.encoding.removesuffix("-sig")
        raise InputError(f"{name} is not {encoding} text; use --encoding") from None
