"""The `viraal` command. Each subcommand imports torch only if it needs a model."""

import pkgutil
from typing import Any

import click

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.startup import collect_garbage_rarely

# Each is the function of that name, in the module of that name.
_NAMES = (
    *("compare", "convert", "evaluate", "export", "forget", "init"),
    *("label", "mlflow", "predict", "restore", "serve", "viz"),
)


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Imports only the one that is asked for."""
        is_known = cmd_name in self.commands
        return pkgutil.resolve_name(f"{__name__}.{cmd_name}:{cmd_name}") if is_known else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except OSError as error:
            raise InputError(str(error)) from None


@click.group(cls=_Commands, commands=dict.fromkeys(_NAMES))
@click.version_option(package_name="viraal-pipeline")
def main() -> None:
    """Intent and slot models from few labels. Training runs through `kedro run`."""
    collect_garbage_rarely()
