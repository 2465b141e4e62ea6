"""`viraal restore`: puts a snapshot or a backup in the label store's place."""

import os
from contextlib import closing
from pathlib import Path

import click

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.labelling.store.snapshots import Mark
from viraal_pipeline.project.workspace import open_catalog


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--afresh", is_flag=True, help="Go on with an empty store, for want of any copy.")
@click.option("--env", metavar="NAME", help="The Kedro environment of your rounds.")
def restore(file: Path | None, afresh: bool, env: str | None) -> None:
    """Bring back the label store from its newest snapshot, or from FILE.

    Forgotten texts stay forgotten, and the file that is replaced is kept.
    """
    if file and afresh:
        raise click.UsageError("give FILE or --afresh, not both")
    with closing(open_catalog(Path.cwd(), env)[0]["label_store"].desk) as desk, desk.writing():
        desk.claim()  # a round under way would commit to another store than it learnt from
        if not (file or afresh):
            if not desk.fault():
                click.echo("The store is whole, so nothing was changed. To go back, name a FILE.")
                return
            if not (file := desk.snapshots.newest_whole()):
                raise InputError(f"{desk.snapshots.folder}: has no snapshot; give FILE or --afresh")
        seen = desk.snapshots.marks()
        aside = desk.snapshots.restore(file)
        mark, n_answers = Mark.of(desk.store), len(desk.store.answers())
        if file and any(mark.name != each.name for each in seen):
            for path in desk.round_models.glob("round_*.safetensors"):
                path.unlink()  # another store's, which would pass for those of this one's rounds
    origin = f"Restored {os.path.relpath(file)}" if file else "Made an empty store"
    click.echo(f"{origin}: {n_answers} answers and {mark.progress['rounds']} rounds.")
    if aside:
        click.echo(f"The file that was there is now {os.path.relpath(aside)}.")
    if afresh or any(map(mark.is_behind, seen)):
        click.echo(
            "It lacks later work. The next round takes in the label files again, and trains on "
            "the held-out rows of the batches that were lost."
        )
