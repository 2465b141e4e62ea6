"""Around each `kedro run`: check the parameters, track the run, and end it in plain words."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from kedro.framework.hooks import hook_impl
from kedro.io import AbstractVersionedDataset, DataCatalog, DatasetError, MemoryDataset
from kedro.io.core import VersionNotFoundError
from kedro.pipeline import Pipeline

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.project.config import ProjectParameters
from viraal_pipeline.project.labelling_run import LabellingRun

if TYPE_CHECKING:
    from viraal_pipeline.project.experiment_run import ExperimentRun


class RunHooks:
    _run: "ExperimentRun | LabellingRun"

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: DataCatalog
    ) -> None:
        _refuse_unsaved_inputs(pipeline, catalog)
        parameters = ProjectParameters.parse(catalog["parameters"].load())
        if "label_store" in pipeline.inputs():
            self._run = LabellingRun(Path(run_params["project_path"]), parameters, catalog)
        else:
            from viraal_pipeline.project.experiment_run import ExperimentRun  # MLflow takes seconds

            self._run = ExperimentRun(run_params, parameters, catalog)

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, data: Any) -> None:
        self._run.saved(dataset_name, data)

    @hook_impl
    def after_pipeline_run(self) -> None:
        try:
            self._run.finish()
        except OSError as error:
            raise InputError(str(error)) from None

    @hook_impl
    def on_pipeline_error(self, error: Exception, pipeline: Pipeline, catalog: DataCatalog) -> None:
        known_failures = self._run.abandon()
        cause: BaseException = error
        while type(cause) is DatasetError and cause.__cause__:  # Kedro wraps it, more than once
            cause = cause.__cause__
        if isinstance(cause, VersionNotFoundError):
            missing = ", ".join(
                name
                for name in sorted(pipeline.inputs())
                if isinstance(catalog.get(name), AbstractVersionedDataset)
                and not catalog.exists(name)
            )
            message = f"Nothing is saved yet as {missing}: run the pipelines before this one first"
        elif isinstance(cause, InputError):
            message = cause.message
        elif isinstance(cause, OSError):
            message = str(cause)
        else:
            return
        raise InputError("\n".join(filter(None, [known_failures, message]))) from None


def _refuse_unsaved_inputs(pipeline: Pipeline, catalog: DataCatalog) -> None:
    for name in sorted(pipeline.inputs()):
        if not name.startswith("params:") and isinstance(catalog.get(name), MemoryDataset):
            raise InputError(
                f"This run would start after the node that makes {name}, which is never saved: "
                "run the whole pipeline, which repeats no finished work"
            )
