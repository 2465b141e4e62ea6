"""`viraal mlflow`: MLflow's interface on this workspace's runs."""

import os
from pathlib import Path

import click

from viraal_pipeline.basics.access import guarded
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.servers import address_options, browser_option, listen, serve_pages
from viraal_pipeline.project.workspace import require_workspace
from viraal_pipeline.tracking.relocation import artifacts_uri
from viraal_pipeline.tracking.store import UI_PORT, TrackingStore

# MLflow keeps these in the browser alone. A new one starts on its pages about LLM traces, with
# an assistant's panel over a quarter of the screen.
_HEAD = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"'
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true"
</script>"""
# The assistant looks for an LLM service unasked, and would hand it the runs.
_ANSWERS = {"/ajax-api/3.0/mlflow/assistant": (403, {"detail": "`viraal mlflow` turns it off"})}


@click.command()
@address_options(UI_PORT)
@browser_option
def mlflow(host: str, port: int, browser: bool) -> None:
    """Show this workspace's runs in MLflow, with its usage reports off."""
    store = TrackingStore(require_workspace(Path.cwd()))
    if store.server:
        raise InputError(f"MLFLOW_TRACKING_URI sends the runs to {store.server}: open that")
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")  # no process runs them
    with listen(host, port) as listener, guarded(store.project):
        with store.briefly():
            store.close_killed_runs(store.connect())
        from mlflow.server.fastapi_app import create_fastapi_app
        from mlflow.server.handlers import initialize_backend_stores

        initialize_backend_stores(store.uri, store.uri, artifacts_uri(store.project))
        serve_pages(create_fastapi_app(), listener, _HEAD, _ANSWERS, browser)
