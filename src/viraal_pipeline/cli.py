"""Kedro looks here for a project's own commands, which are Kedro's with one change each."""

import copy
import sys
import tarfile
from typing import Any

import click
from kedro.framework.cli import project
from kedro.framework.cli.utils import call
from kedro.framework.startup import ProjectMetadata

from viraal_pipeline.basics.access import guarded
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.basics.startup import collect_garbage_rarely
from viraal_pipeline.project.as_typed import params_as_typed

collect_garbage_rarely()


def _keeping_texts(option: click.Parameter) -> click.Parameter:
    parse, option = option.callback, copy.copy(option)

    def callback(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
        parsed = parse(context, parameter, value) if parse else value
        return params_as_typed(parsed, value) if isinstance(value, str) else parsed

    option.callback = callback
    return option


run = copy.copy(project.run)
run.params = [
    _keeping_texts(option) if option.name == "params" else option for option in run.params
]


@click.command()
@click.pass_obj
def package(metadata: ProjectMetadata) -> None:
    """Make a wheel, and an archive of conf/ with no credentials and nothing of conf/local."""

    def public(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        is_private = member.name.startswith("conf/local/") or "credentials" in member.name
        return None if is_private else member

    root = metadata.project_path
    with guarded(root):
        call([sys.executable, "-m", "build", "--wheel", "--outdir", "dist"], cwd=root)
    with (
        atomic_path(root / f"dist/conf-{metadata.package_name}.tar.gz") as draft,
        tarfile.open(draft, "w:gz") as archive,
    ):
        archive.add(root / "conf", "conf", filter=public)


cli = click.Group("viraal_pipeline", [run, package])
