"""`viraal forget`: erases texts from a workspace."""

import os
import sys
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import click

from viraal_pipeline.basics.access import guarded
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.reading import EXISTING, read, read_options
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.labelling.erasure.forget import Experiments, stored_texts
from viraal_pipeline.labelling.erasure.forget import forget as erase
from viraal_pipeline.labelling.erasure.search import Wanted, files_holding, texts_in
from viraal_pipeline.labelling.exchange.folders import UPLOADED, files_in
from viraal_pipeline.project.workspace import open_catalog


@click.command()
@click.argument("file", type=EXISTING)
@click.option("--env", metavar="NAME", help="The Kedro environment of your rounds.")
@click.option("--containing", is_flag=True, help="Also erase every text that contains one of them.")
@read_options
def forget(file: Path, env: str | None, containing: bool, options: ReadOptions) -> None:
    """Erase FILE's texts, and their labels, from all that VirAAL wrote in this workspace."""
    texts = {row.text for row in read(file, options.without_labels())}
    if not texts:
        raise InputError(f"{file}: holds no text, so nothing was erased")
    catalog, settings = open_catalog(Path.cwd(), env)
    wanted, experiments = Wanted(texts), _experiments(catalog)
    readings = [settings.pool, settings.labels]
    with guarded(Path.cwd()), closing(catalog["label_store"]):
        desk = catalog.load("label_store")
        filled = [catalog[name].path for name in ("pool_files", "label_files")]
        folders = [desk.to_label, desk.to_review, *filled]
        if containing:
            in_files = (texts_in(path, readings) for each in folders for path in files_in(each))
            known = chain(stored_texts(desk), experiments.texts(), chain.from_iterable(in_files))
            if (longer := set(filter(wanted.is_in, known)) - texts) and sys.stdin.isatty():
                question = f"Erase {len(longer)} longer texts too, with their labels, for good?"
                click.confirm(question, abort=True)
            texts |= longer
        uploads, groups = [each / UPLOADED for each in filled], [_path(catalog["groups"])]
        n_answers, n_files = erase(texts, desk, experiments, uploads, groups)
        n_left = len(set(filter(wanted.is_in, chain(stored_texts(desk), experiments.texts()))))
        used_server = any(batch.format == "label_studio" for batch in desk.store.batches())
    click.echo(
        f"Erased {n_answers} answers, rows of {n_files} sheets and saved corpora, and what the "
        "cache made of them. No round will take in these texts again."
    )
    if n_left:
        click.echo(f"{n_left} longer stored texts contain one; --containing erases them too.")
    folders += [Path(), Path("data"), desk.store.path.parent]
    for path, is_sure in files_holding(wanted, folders, readings):
        click.echo(
            f"{'Still holds one' if is_sure else 'Cannot be searched'}: {os.path.relpath(path)}"
        )
    if used_server:
        click.echo("Label Studio may hold them too: delete their tasks there.")
    if any(desk.model.glob("*")):
        click.echo("Saved models may have learnt from it. The next round trains afresh.")


def _path(dataset: Any) -> Path:
    return Path(dataset._describe()["filepath"])


def _experiments(catalog: Any) -> Experiments:
    from kedro.io import DatasetError

    from viraal_pipeline.datasets.corpora import CorpusDataset

    corpora = []
    for name in catalog:
        with suppress(DatasetError):  # a user's own entry, whose library is not installed here
            corpora += [_path(catalog[name])] if isinstance(catalog[name], CorpusDataset) else []
    about = [_path(catalog[f"corpus_{name}"]) for name in ("hash", "summary", "values")]
    return Experiments(catalog.load("workbench").cache, corpora, *about)
