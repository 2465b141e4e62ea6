"""`viraal forget`: erases texts from a workspace."""

import os
from contextlib import closing
from pathlib import Path

import click

from viraal_pipeline.commands.read_options import read_options
from viraal_pipeline.commands.reading import EXISTING, read
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.errors import InputError


@click.command()
@click.argument("file", type=EXISTING)
@click.option("--env", metavar="NAME", help="The Kedro environment of your rounds.")
@click.option("--containing", is_flag=True, help="Also erase every text that contains one of them.")
@read_options
def forget(file: Path, env: str | None, containing: bool, options: ReadOptions) -> None:
    """Erase FILE's texts, and their labels, from this workspace's store and caches for good."""
    from viraal_pipeline.labelling.forget import forget, texts_containing
    from viraal_pipeline.labelling.search import Wanted, files_holding
    from viraal_pipeline.workspace import open_catalog

    texts = {row.text for row in read(file, options.without_labels())}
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
