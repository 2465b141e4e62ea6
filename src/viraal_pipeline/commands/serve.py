"""`viraal serve`: MLflow's model server, with its usage reports off."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from viraal_pipeline.basics.access import guarded
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.answer_options import threshold_option, top_k_option
from viraal_pipeline.commands.servers import address_options, listen, run_server
from viraal_pipeline.models.versions import checked_header, newest_version
from viraal_pipeline.project.workspace import require_workspace
from viraal_pipeline.runtime.answers import Asked
from viraal_pipeline.tracking.store import TrackingStore


@click.command()
@click.argument("model")
@threshold_option
@top_k_option
@address_options(5001)
def serve(model: str, threshold: float | None, top_k: int | None, host: str, port: int) -> None:
    """Answer over HTTP, as MLflow's model server does.

    MODEL is the `models:/…` URI that a run printed, a copy of the folder that holds its MLmodel,
    or a model's own folder. A request's `params` outrank --threshold and --top-k.
    """
    with listen(host, port) as listener:
        folder = _locate(model) if model.startswith(("models:/", "runs:/")) else Path(model)
        checked_header(version := newest_version(folder))
        from mlflow.pyfunc import load_model, scoring_server

        from viraal_pipeline.tracking.serving import wrap

        # With today's code, since an earlier release's would pass over a request's params.
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            wrap(version, Path(scratch), Asked(threshold, top_k))
            app = scoring_server.init(load_model(scratch))
        run_server(app, listener, "Answering at {url}/invocations")


def _locate(uri: str) -> Path:
    from mlflow import set_tracking_uri
    from mlflow.artifacts import download_artifacts
    from mlflow.exceptions import MlflowException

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
