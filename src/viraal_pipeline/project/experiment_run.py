"""What a run of the experiment logs to MLflow, and what it prints."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import click
from kedro.io import DataCatalog

from viraal_pipeline.experiments import news
from viraal_pipeline.project.config import ProjectParameters
from viraal_pipeline.project.console import comparison, print_saved
from viraal_pipeline.tracking.store import TrackingError
from viraal_pipeline.tracking.tracker import Tracker
from viraal_pipeline.tracking.trials import TrialRuns

# Only these outputs are kept for MLflow and the console. None holds users' text.
_SCORING = {"results", "loss_curves", "unscored_models"}
_REPORTED = {*_SCORING, "corpus_summary", "initial_models", "models", "summary", "label_savings"}
_ARTIFACTS = {
    "results": "Scores",
    "summary": "Summary",
    "label_savings": "Savings",
    "learning_curves": "Figure",
}


class ExperimentRun:
    def __init__(
        self, run: dict[str, Any], parameters: ProjectParameters, catalog: DataCatalog
    ) -> None:
        self._parameters, self._catalog = parameters, catalog
        self._outputs: dict[str, Any] = {}
        self._model_holds_users_words = False
        name = "+".join(run["pipeline_names"] or ["active_learning"])
        logged = parameters.model_dump(mode="json", exclude={"labelling"})
        logged["env"] = run["env"] or "local"
        self._tracker = Tracker(Path(run["project_path"]), parameters.corpus.title, name, logged)
        news.listeners[:] = [self._trained]  # an interrupted run may have left its own

    def saved(self, name: str, data: Any) -> None:
        self._outputs[name] = data if name in _REPORTED else None
        if name == "experiment_model" and data:
            corpus = self._parameters.corpus
            # A stage that runs alone may be given other parameters than those of its pool.
            is_public = not corpus.train and data.about.get("corpus") == corpus.source
            self._model_holds_users_words = data.recipe.holds_words and not is_public
        if name in _SCORING and self._outputs.keys() >= _SCORING:
            news.listeners.clear()  # what is trained from here on is no trial's
            self._outputs["models"] = self._catalog.load("models")  # perhaps an earlier run's
            with suppress(TrackingError), self._tracker.store.briefly():
                self._log_scores()

    def finish(self) -> None:
        tables = comparison(self._outputs.get("summary"), self._outputs.get("label_savings"))
        try:
            if tables:
                click.echo(f"\n{tables}\n")
            paths = print_saved(self._catalog, **_ARTIFACTS, experiment_model="Model")
            with self._tracker.store.recording("The results are saved"):
                self._track(tables, paths.pop("experiment_model", None), paths.values())
        finally:
            failures = self.abandon()
        if failures:
            raise click.ClickException(failures)

    def abandon(self) -> str:
        news.listeners.clear()
        self._tracker.abandon()
        return self._failures()

    @cached_property
    def _trials(self) -> TrialRuns:
        return TrialRuns(self._tracker, self._catalog.load("trials"), self._parameters.model)

    def _trained(self, model: news.TrainedModel) -> None:
        try:
            with self._tracker.store.briefly():
                self._trials.log_model(model)
        except TrackingError:  # the grid goes on. Its end logs what is missing, or says why not.
            news.listeners.clear()

    def _log_scores(self) -> None:
        failed = {row["trial"] for row in self._failed_models()}
        self._trials.log_scores(self._outputs["results"], self._outputs["loss_curves"], failed)

    def _track(self, tables: str, model: Path | None, files: Iterable[Path]) -> None:
        outputs, tracker = self._outputs, self._tracker
        if corpus := outputs.get("corpus_summary"):
            tracker.log(parameters={"size": corpus["sizes"], "corpus_hash": corpus["hash"]})
        if "results" in outputs:
            tracker.log(parameters={"corpus_hash": outputs["results"]["corpus_hash"].iloc[0]})
            self._log_scores()
        tracker.log_files(files)
        if has_summary := "summary" in outputs:
            tracker.log_means(outputs["summary"])
            link = tracker.log_comparison(tables)
        if self._model_holds_users_words:
            click.echo("MLflow:  has no copy of this model, which holds your pool's words")
            model = None
        tracker.end_with_model(model, "FAILED" if self._failures() else "FINISHED")
        if has_summary:
            first = "" if tracker.store.server else "  (start `viraal mlflow` first)"
            click.echo(f"Compare: {link}{first}")

    def _failed_models(self) -> list[dict[str, Any]]:
        names = ["models" if "models" in self._outputs else "initial_models", "unscored_models"]
        tables = (self._outputs[name] for name in names if name in self._outputs)
        return [row for table in tables for row in table.dropna(subset="error").to_dict("records")]

    def _failures(self) -> str:
        if not (failed := self._failed_models()):
            return ""
        lines = ["{name}, round {round}: {error}".format(**row) for row in failed]
        n_trials = len({row["trial"] for row in failed})
        heading = f"{n_trials} trials failed. The others are kept; run again to retry these:"
        return "\n  ".join([heading, *lines])
