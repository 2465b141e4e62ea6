"""How a command reads the corpus that it is given, and the flags for that."""

from collections import Counter
from collections.abc import Callable, Generator
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from viraal_pipeline.corpus.formats import ReadOptions, iter_utterances
from viraal_pipeline.corpus.formats.registry import READERS
from viraal_pipeline.corpus.formats.rows import Offsets
from viraal_pipeline.corpus.utterance import Utterance

EXISTING = click.Path(exists=True, path_type=Path)


def read(file: Path, options: ReadOptions, **more: Any) -> Generator[Utterance, None, None]:
    notices: Counter[str] = Counter()
    yield from iter_utterances(file, options, notices, **more)
    for notice, count in notices.items():
        click.echo(f"{file}: {notice}: {count}", err=True)


def read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags, and hands them to the command as `options`."""

    @click.option("--from", "format", metavar="FORMAT", help=f"{', '.join(READERS)}.")
    @click.option("--text-column", metavar="NAME", help="The column that holds the messages.")
    @click.option("--intent-column", metavar="NAME", help="The column that holds the intents.")
    @click.option("--encoding", default="utf-8-sig", metavar="NAME", help="If not UTF-8.")
    @click.option("--keep", metavar="COLUMN=VALUE", help="Only these rows, as in role=customer.")
    @click.option("--records", metavar="PATH", help="Where the messages are in nested JSON: a.b.")
    @click.option("--columns", metavar="NAMES", help="For a table with no header: text,intent.")
    @click.option("--slots-column", metavar="NAME", help="The column of spans, tags or markup.")
    @click.option("--span-keys", metavar="START,END,LABEL", help="A slot's keys, if unusual.")
    @click.option("--offsets", type=click.Choice(get_args(Offsets)), help="What offsets count.")
    @click.option(
        "--overlaps", type=click.Choice(["longest", "shortest"]), help="Which of two slots stays."
    )
    @click.option(
        "--brackets", type=click.Choice(["slots", "text"]), help="What [a](b) in a text is."
    )
    @click.option("--one-hot", type=bool, metavar="yes|no", help="Columns of 0 and 1 are intents.")
    @click.option(
        "--ignore-column", "ignore_columns", metavar="NAME", multiple=True, help="Leave it out."
    )
    @wraps(command)
    def with_options(keep: str | None, **arguments: Any) -> None:
        names = [name for name in ReadOptions.model_fields if name in arguments]
        reading = {name: arguments.pop(name) for name in names}
        if keep is not None:
            column, equals, value = keep.partition("=")
            if not (column and equals):
                raise click.BadParameter("write it as COLUMN=VALUE", param_hint="--keep")
            reading |= {"keep_column": column, "keep_value": value}
        command(options=ReadOptions.parse(reading), **arguments)

    return with_options
