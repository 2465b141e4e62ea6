"""How a command reads the corpus that it is given."""

from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import click

from viraal_pipeline.corpus.formats import ReadOptions, iter_utterances
from viraal_pipeline.corpus.utterance import Utterance

EXISTING = click.Path(exists=True, path_type=Path)


def read(file: Path, options: ReadOptions, **more: Any) -> Generator[Utterance, None, None]:
    notices: Counter[str] = Counter()
    yield from iter_utterances(file, options, notices, **more)
    for notice, count in notices.items():
        click.echo(f"{file}: {notice}: {count}", err=True)
