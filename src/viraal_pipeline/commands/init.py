"""`viraal init`: a new workspace."""

from pathlib import Path

import click

from viraal_pipeline.project.workspace import create_workspace


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Make a workspace in which the `kedro` commands run."""
    create_workspace(folder)
    click.echo(f"Made a workspace in {folder}. There, `kedro run` runs the demo.")
