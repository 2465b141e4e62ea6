"""The flags of every command that reads a corpus."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.corpus.formats.registry import READERS


def read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags, and hands them to the command as `options`."""

    @click.option("--from", "format", metavar="FORMAT", help=f"{', '.join(READERS)}.")
    @click.option("--text-column", metavar="NAME", help="The column that holds the messages.")
    @click.option("--intent-column", metavar="NAME", help="The column that holds the intents.")
    @click.option("--encoding", default="utf-8-sig", metavar="NAME", help="If not UTF-8.")
    @click.option("--keep", metavar="COLUMN=VALUE", help="Only these rows, as in role=customer.")
    @wraps(command)
    def with_options(keep: str | None, **arguments: Any) -> None:
        names = ("format", "text_column", "intent_column", "encoding")
        reading = {name: arguments.pop(name) for name in names}
        if keep is not None:
            column, equals, value = keep.partition("=")
            if not (column and equals):
                raise click.BadParameter("write it as COLUMN=VALUE", param_hint="--keep")
            reading |= {"keep_column": column, "keep_value": value}
        command(options=ReadOptions.parse(reading), **arguments)

    return with_options
