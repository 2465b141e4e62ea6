"""`viraal serve`: `mlflow models serve`, with its usage reports off."""

import os
import sysconfig
from pathlib import Path

import click

from viraal_pipeline.commands.pages import listen
from viraal_pipeline.errors import InputError
from viraal_pipeline.tracking_store import TrackingStore


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("model")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=5001, show_default=True)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def serve(model: str, host: str, port: int, options: tuple[str, ...]) -> None:
    """Answer over HTTP with a model that MLflow holds.

    MODEL is the `models:/…` URI that a run printed, or a copy of the folder that holds its
    MLmodel. OPTIONS, such as --workers, go to `mlflow models serve`.
    """
    listen(host, port).close()
    # MLflow starts `uvicorn` by name, and the venv may not be active.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    if model.startswith(("models:/", "runs:/")):
        model = _locate(model)
    elif not Path(model, "MLmodel").is_file():
        raise InputError(f"{model}: holds no MLmodel; give the `models:/…` URI that a run printed")
    from mlflow.models.cli import commands

    given = ["--model-uri", model, "--env-manager", "local", "--host", host, "--port", str(port)]
    commands.main(["serve", *given, *options], "mlflow models")


def _locate(uri: str) -> str:
    from mlflow import set_tracking_uri
    from mlflow.artifacts import download_artifacts

    from viraal_pipeline.access import guarded
    from viraal_pipeline.workspace import require_workspace

    store = TrackingStore(Path.cwd())
    with store.briefly():
        if not store.elsewhere:
            with guarded(require_workspace(store.project)):
                store.connect()
        set_tracking_uri(store.uri)
        return str(download_artifacts(uri))
