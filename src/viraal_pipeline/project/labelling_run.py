"""What a run on the label store logs to MLflow, and what it prints."""

from importlib import import_module
from pathlib import Path

import click
from kedro.io import DataCatalog

from viraal_pipeline.labelling.live.discovery import Grouped
from viraal_pipeline.labelling.report.outcome import Outcome
from viraal_pipeline.learning.recipes import DEFAULT_RECIPE
from viraal_pipeline.project.config import ProjectParameters
from viraal_pipeline.project.console import print_saved
from viraal_pipeline.tracking.store import TrackingStore


class LabellingRun:
    def __init__(self, project: Path, parameters: ProjectParameters, catalog: DataCatalog) -> None:
        self._project, self._parameters, self._catalog = project, parameters, catalog
        self._outcome: Outcome | None = None
        self._has_committed = False  # a run may be cut before its last node

    def saved(self, name: str, data: object) -> None:
        if isinstance(data, Outcome):
            self._outcome = data
        elif isinstance(data, Grouped):
            click.echo(f"\n{data.summary()}")
            print_saved(self._catalog, groups="Groups")
        if name == "round_training" and getattr(data, "losses", None):
            import_module("viraal_pipeline.tracking.tracker")  # while a spare core still trains
        self._has_committed |= name == "label_store_with_round"

    def finish(self) -> None:
        try:
            if outcome := self._outcome:
                click.echo("\n".join(["", *outcome.lines()]))
                paths = print_saved(self._catalog, round_report="Report", model="Model")
                store = TrackingStore(self._project)
                with store.recording("The round is saved"):
                    if outcome.plan.trains and self._has_committed:
                        self._track(outcome, paths.get("model"))
                    else:
                        store.tidy()
        finally:
            self.abandon()

    def abandon(self) -> str:
        self._catalog["label_store"].close()  # type: ignore[attr-defined]
        return ""

    def _track(self, outcome: Outcome, model: Path | None) -> None:
        from viraal_pipeline.tracking.tracker import Tracker

        assert outcome.assessment
        private = {"annotators", "pool", "labels", "project", "out_of_scope"}
        parameters = {
            "labelling": self._parameters.labelling.model_dump(exclude=private),
            "model": self._parameters.model.of(DEFAULT_RECIPE),
            "n_labelled": len(outcome.plan.ledger.training),
            "n_held_out": len(outcome.plan.ledger.held_out),
            "cross_validated": outcome.assessment.is_cross_validated,
        }
        points = [(f"training_loss/{name}", value, step) for name, step, value in outcome.losses]
        points += [
            (metric + suffix, value, n_labelled)
            for n_labelled, scores in outcome.assessment.curve.items()
            for metric, interval in scores.items()
            for suffix, value in zip(("", "_low", "_high"), interval, strict=True)
        ]
        if (macro_f1 := outcome.assessment.macro_f1) is not None:
            points.append(("intent_macro_f1", macro_f1, max(outcome.assessment.curve)))
        tracker = Tracker(
            self._project, "labelling", f"round {outcome.plan.round.number}", parameters
        )
        try:
            tracker.log(points)
            tracker.end_with_model(model, "FINISHED")
        finally:
            tracker.abandon()
