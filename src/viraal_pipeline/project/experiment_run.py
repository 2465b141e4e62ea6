"""What a run of the experiment logs to MLflow, and what it prints."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from viraal_pipeline.project.config import ProjectParameters
from viraal_pipeline.project.console import comparison, print_paths
from viraal_pipeline.project.reporting import end_with_model, recording, saved_path, saved_paths

# Only these outputs are kept for MLflow and the console. None holds users' text.
_REPORTED = {
    "corpus_summary",
    "initial_models",
    "models",
    "unscored_models",
    "results",
    "loss_curves",
    "summary",
    "label_savings",
}
_ARTIFACTS = {
    "results": "Scores",
    "summary": "Summary",
    "label_savings": "Savings",
    "learning_curves": "Figure",
}


class ExperimentRun:
    def __init__(
        self, project: Path, parameters: ProjectParameters, catalog: Any, name: str, env: str | None
    ) -> None:
        from viraal_pipeline.tracking.tracker import Tracker

        self._parameters, self._catalog = parameters, catalog
        self._outputs: dict[str, Any] = {}
        self._about_model: dict[str, Any] = {}
        self._tracker = Tracker(project, parameters.corpus.title)
        logged = parameters.model_dump(mode="json", exclude={"labelling"})
        self._tracker.start(name, {"env": env or "local", **logged})

    def saved(self, name: str, data: Any) -> None:
        self._outputs[name] = data if name in _REPORTED else None
        if name == "experiment_model" and data:
            self._about_model = data.about

    def finish(self) -> None:
        outputs, tracker = self._outputs, self._tracker
        tables = comparison(outputs.get("summary"), outputs.get("label_savings"))
        try:
            if tables:
                click.echo(f"\n{tables}\n")
            print_paths(saved_paths(self._catalog, _ARTIFACTS | {"experiment_model": "Model"}))
            if "results" in outputs:
                outputs["models"] = self._catalog.load("models")  # perhaps an earlier run's
            with recording(tracker.store, "The results are saved"):
                self._track(tables)
        finally:
            tracker.abandon()
        if failures := self._failures():
            raise click.ClickException(failures)

    def abandon(self) -> str:
        self._tracker.abandon()
        return self._failures()

    def _track(self, tables: str) -> None:
        outputs, tracker = self._outputs, self._tracker
        if "corpus_summary" in outputs:
            tracker.log_corpus(outputs["corpus_summary"])
        if "results" in outputs:
            # A trial that stopped early is logged by the run that finishes it.
            failed = [row["trial"] for row in self._failed_models()]
            whole = outputs["results"][~outputs["results"]["trial"].isin(failed)]
            tracker.log_trials(whole, outputs["loss_curves"], self._parameters.model)
        tracker.log_files(saved_paths(self._catalog, _ARTIFACTS).values())
        if "summary" in outputs:
            tracker.log_means(outputs["summary"])
            tracker.log_comparison(tables)
        folder = saved_path(self._catalog, "experiment_model")
        if self._model_holds_users_words():
            click.echo("MLflow:  has no copy of this model, which holds your pool's words")
            folder = None
        end_with_model(tracker, folder, "FAILED" if self._failures() else "FINISHED")
        if "summary" in outputs:
            first = "" if tracker.store.server else "  (start `viraal mlflow` first)"
            click.echo(f"Compare: {tracker.comparison_link}{first}")

    def _model_holds_users_words(self) -> bool:
        about, corpus = self._about_model, self._parameters.corpus
        # A stage that runs alone may be given other parameters than those of its pool.
        is_public = not corpus.train and about.get("corpus") == corpus.source
        return about.get("recipe") == "paper" and not is_public

    def _failed_models(self) -> list[dict[str, Any]]:
        outputs = self._outputs
        tables: list[pd.DataFrame | None] = [
            outputs.get("models", outputs.get("initial_models")),
            outputs.get("unscored_models"),
        ]
        return [
            row
            for table in tables
            if table is not None
            for row in table.dropna(subset="error").to_dict("records")
        ]

    def _failures(self) -> str:
        if not (failed := self._failed_models()):
            return ""
        lines = ["{name}, round {round}: {error}".format(**row) for row in failed]
        n_trials = len({row["trial"] for row in failed})
        heading = f"{n_trials} trials failed. The others are kept; run again to retry these:"
        return "\n  ".join([heading, *lines])
