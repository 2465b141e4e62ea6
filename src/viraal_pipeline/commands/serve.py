"""`viraal serve`: MLflow's model server, with its usage reports off."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from viraal_pipeline.basics.access import guarded
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.servers import address_options, listen, run_server
from viraal_pipeline.tracking.store import TrackingStore


@click.command()
@click.argument("model")
@address_options(5001)
def serve(model: str, host: str, port: int) -> None:
    """Answer over HTTP with a model that MLflow holds.

    MODEL is the `models:/…` URI that a run printed, or a copy of the folder that holds its MLmodel.
    """
    with listen(host, port) as listener:
        folder = _locate(model) if model.startswith(("models:/", "runs:/")) else Path(model)
        if not (folder / "MLmodel").is_file():
            raise InputError(f"{model}: holds no MLmodel; give the `models:/…` URI of a run")
        from mlflow.pyfunc import load_model, scoring_server

        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            if set("%?#") & set(str(folder.absolute())):  # MLflow would read its path as a URL
                folder = shutil.copytree(folder, Path(scratch, "model"))
            app = scoring_server.init(load_model(str(folder)))
        run_server(app, listener, "Answering at {url}/invocations")


def _locate(uri: str) -> Path:
    from mlflow import set_tracking_uri
    from mlflow.artifacts import download_artifacts
    from mlflow.exceptions import MlflowException

    from viraal_pipeline.project.workspace import require_workspace

    store = TrackingStore(Path.cwd())
    with store.briefly():
        if not store.elsewhere:
            with guarded(require_workspace(store.project)):
                store.connect()
        set_tracking_uri(store.uri)
        try:
            return Path(download_artifacts(uri))
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            raise InputError(f"{uri}: {error.message}") from None
