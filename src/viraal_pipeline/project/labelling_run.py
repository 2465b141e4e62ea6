"""What a labelling round logs to MLflow, and what it prints."""

from pathlib import Path
from typing import Any

import click

from viraal_pipeline.learning.recipes import DEFAULT_RECIPE
from viraal_pipeline.project.config import ProjectParameters
from viraal_pipeline.project.console import print_paths
from viraal_pipeline.project.reporting import end_with_model, recording, saved_path, saved_paths
from viraal_pipeline.tracking.store import TrackingStore


class LabellingRun:
    def __init__(self, project: Path, parameters: ProjectParameters, catalog: Any) -> None:
        self._project, self._parameters, self._catalog = project, parameters, catalog
        self._outcome: Any = None

    def saved(self, name: str, data: Any) -> None:
        if name == "round_outcome":
            self._outcome = data

    def finish(self) -> None:
        try:
            if outcome := self._outcome:
                click.echo("\n".join(["", *outcome.lines()]))
                print_paths(
                    saved_paths(self._catalog, {"round_report": "Report", "model": "Model"})
                )
                store = TrackingStore(self._project)
                with recording(store, "The round is saved"):
                    if outcome.plan.trains:
                        self._track()
                    else:
                        store.tidy()
        finally:
            self.abandon()

    def abandon(self) -> str:
        self._catalog["label_store"].close()
        return ""

    def _track(self) -> None:
        from viraal_pipeline.tracking.tracker import Tracker

        outcome, model = self._outcome, self._parameters.model
        private = {"annotators", "pool", "labels", "project"}
        parameters = {
            "labelling": self._parameters.labelling.model_dump(exclude=private),
            "model": model.of(DEFAULT_RECIPE),
            "n_labelled": len(outcome.plan.ledger.training),
            "n_held_out": outcome.assessment.n_held_out,
        }
        points = [(f"training_loss/{name}", value, step) for name, step, value in outcome.losses]
        points += [
            (metric + suffix, value, n_labelled)
            for n_labelled, scores in outcome.assessment.curve.items()
            for metric, interval in scores.items()
            for suffix, value in zip(("", "_low", "_high"), interval, strict=True)
        ]
        tracker = Tracker(self._project, "labelling")
        tracker.start(f"round {outcome.plan.round.number}", parameters)
        try:
            tracker.log_points(points)
            end_with_model(tracker, saved_path(self._catalog, "model"), "FINISHED")
        finally:
            tracker.abandon()
