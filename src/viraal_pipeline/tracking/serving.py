"""Logs a saved model to MLflow, in the form that `mlflow models serve` loads."""

import json
import os
import shutil
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus
from mlflow.models import Model
from mlflow.types import ParamSchema, ParamSpec

from viraal_pipeline.basics.hashing import files_digest
from viraal_pipeline.models.versions import has_whole_model
from viraal_pipeline.runtime.answers import Asked

_CODE = Path(__file__).with_name("served_model.py")
_CONTENT = "viraal.content"
_SUBFOLDER = "model"  # where _CODE looks


def log_model(client: MlflowClient, experiment: str, run: str, folder: Path) -> str:
    """Returns its URI. A model that an earlier run logged becomes an output of this one too."""
    content = files_digest([_CODE, *sorted(path for path in folder.rglob("*") if path.is_file())])
    same = client.search_logged_models([experiment], f"tags.`{_CONTENT}` = '{content}'")
    logged = next((model for model in same if _is_whole(client, model)), None)
    if logged is None:
        logged = client.create_logged_model(experiment, folder.name, run, {_CONTENT: content})
        _store(client, logged, folder)
        client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(run, [LoggedModelOutput(logged.model_id, step=0)])
    return logged.model_uri


def wrap(version: Path, folder: Path, defaults: Asked) -> None:
    """Makes an MLflow model of a saved one, in an empty folder."""
    _write_code(folder, Model(), defaults)
    shutil.copytree(version, folder / _SUBFOLDER, copy_function=_link)


def _write_code(folder: Path, about: Model, defaults: Asked) -> None:
    # No input example, which would be a text; and to infer requirements takes many seconds.
    mlflow.pyfunc.save_model(
        folder, python_model=_CODE, mlflow_model=about, pip_requirements=[_requirement()]
    )
    # MLflow takes the signature from the code's hints, which cannot declare params.
    about.signature.params = ParamSchema(
        [
            ParamSpec("threshold", "double", float(defaults.threshold or 0)),
            ParamSpec("top_k", "long", defaults.top_k or 0),
        ]
    )
    about.save(folder / "MLmodel")


def _is_whole(client: MlflowClient, logged: LoggedModel) -> bool:
    """Its run may have been killed, or its files deleted or damaged."""
    if logged.status != LoggedModelStatus.READY:
        return False
    if stored := _on_this_machine(logged):
        return has_whole_model(stored)
    return bool(client.list_logged_model_artifacts(logged.model_id, _SUBFOLDER))


def _on_this_machine(logged: LoggedModel) -> Path | None:
    if urlsplit(logged.artifact_location).scheme not in ("", "file"):
        return None
    return Path(url2pathname(logged.artifact_location.removeprefix("file:")), _SUBFOLDER)


def _store(client: MlflowClient, logged: LoggedModel, folder: Path) -> None:
    with TemporaryDirectory() as wrapper:
        about = Model(run_id=logged.source_run_id, model_id=logged.model_id)
        _write_code(Path(wrapper), about, Asked())
        client.log_model_artifacts(logged.model_id, wrapper)
    if stored := _on_this_machine(logged):
        shutil.copytree(folder, stored, copy_function=_link)
    else:
        client.log_model_artifacts(logged.model_id, str(folder), _SUBFOLDER)


def _link(source: str, target: str) -> None:
    """Saved models never change, so a hard link spares a second copy of the encoder."""
    try:
        os.link(source, target)
    except OSError:  # another disk, or one without links
        shutil.copyfile(source, target)


def _requirement() -> str:
    """From where it was installed: on a public index, the bare name may be a stranger's."""
    installed = distribution("viraal-pipeline")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"{installed.name} @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    if origin:
        return f"{installed.name} @ {origin['url']}"
    return f"{installed.name}=={installed.version}"
