"""Around each `kedro run`: check the parameters, track the run, and end it in plain words."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import pandas as pd
from kedro.framework.hooks import hook_impl
from kedro.io import DatasetError
from kedro.io.core import VersionNotFoundError

from viraal_pipeline.config import ProjectParameters
from viraal_pipeline.console import print_paths, print_summary
from viraal_pipeline.errors import InputError

if TYPE_CHECKING:
    from viraal_pipeline.tracking import Tracker

# Only these outputs are kept for MLflow and the console. None holds users' text.
_REPORTED = {"corpus_summary", "initial_models", "models", "results", "loss_curves", "summary"}
_ARTIFACTS = {"results": "Scores", "summary": "Summary", "learning_curves": "Figure"}


class RunHooks:
    _tracker: "Tracker"

    @hook_impl
    def before_pipeline_run(self, run_params: dict[str, Any], catalog: Any) -> None:
        parameters = ProjectParameters.parse(catalog["parameters"].load())
        from viraal_pipeline.tracking import Tracker

        self._outputs: dict[str, Any] = {}
        self._parameters = parameters
        self._tracker = Tracker(Path(run_params["project_path"]), parameters.corpus.title)
        self._tracker.start(
            "+".join(run_params["pipeline_names"] or ["active_learning"]),
            {"env": run_params["env"] or "local", **parameters.model_dump(mode="json")},
        )

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, data: Any) -> None:
        self._outputs[dataset_name] = data if dataset_name in _REPORTED else None

    @hook_impl
    def after_pipeline_run(self, catalog: Any) -> None:
        outputs, status = self._outputs, "FAILED"
        paths = {name: getattr(catalog[name], "saved_path", None) for name in outputs}
        try:
            if "summary" in outputs:
                print_summary(outputs["summary"])
            shown = _ARTIFACTS | {"experiment_model": "Model"}
            print_paths({title: paths[name] for name, title in shown.items() if paths.get(name)})
            if "corpus_summary" in outputs:
                self._tracker.log_corpus(outputs["corpus_summary"])
            if "results" in outputs:
                self._tracker.log_trials(
                    outputs["results"], outputs["loss_curves"], self._parameters.model
                )
            self._tracker.log_files(paths[name] for name in _ARTIFACTS if paths.get(name))
            if failures := self._failures():
                raise click.ClickException(failures)
            status = "FINISHED"
        finally:
            self._tracker.end(status)

    @hook_impl
    def on_pipeline_error(self, error: Exception) -> None:
        self._tracker.end("FAILED")
        cause = error.__cause__ if isinstance(error, DatasetError) else error
        if isinstance(error, VersionNotFoundError):
            missing = str(error).partition("filepath=")[2].partition(",")[0]
            message = f"Nothing is saved yet at {missing}: run the pipelines before this one first"
        elif isinstance(cause, InputError):
            message = cause.message
        elif isinstance(cause, OSError):
            message = str(cause)
        else:
            return
        raise InputError("\n".join(filter(None, [self._failures(), message]))) from None

    def _failures(self) -> str:
        models: pd.DataFrame | None = self._outputs.get(
            "models", self._outputs.get("initial_models")
        )
        if models is None or models["error"].isna().all():
            return ""
        failed = models.dropna(subset="error")
        lines = [f"{row.name}, round {row.round}: {row.error}" for row in failed.itertuples()]
        heading = f"{len(lines)} trials failed. The others are kept; run again to retry these:"
        return "\n  ".join([heading, *lines])
