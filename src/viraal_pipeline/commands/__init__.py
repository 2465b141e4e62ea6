"""The `viraal` command. Each subcommand imports torch only if it needs a model."""

from typing import Any

import click

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.startup import collect_garbage_rarely
from viraal_pipeline.commands import (
    compare,
    convert,
    evaluate,
    export,
    forget,
    init,
    label,
    mlflow,
    predict,
    restore,
    serve,
    viz,
)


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
    collect_garbage_rarely()


main.add_command(compare.compare)
main.add_command(convert.convert)
main.add_command(evaluate.evaluate)
main.add_command(export.export)
main.add_command(forget.forget)
main.add_command(init.init)
main.add_command(label.label)
main.add_command(mlflow.mlflow)
main.add_command(predict.predict)
main.add_command(restore.restore)
main.add_command(serve.serve)
main.add_command(viz.viz)
