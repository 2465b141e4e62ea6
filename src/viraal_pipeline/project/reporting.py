"""What both kinds of run do at their end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from kedro.io import DataCatalog

from viraal_pipeline.tracking.store import TrackingError, TrackingStore

if TYPE_CHECKING:
    from viraal_pipeline.tracking.tracker import Tracker


@contextmanager
def recording(store: TrackingStore, saved: str) -> Iterator[None]:
    """MLflow holds only a copy, so its failure does not fail the run."""
    try:
        with store.briefly():
            yield
    except TrackingError as error:
        click.echo(f"{saved}, but {error.message}", err=True)


def end_with_model(tracker: "Tracker", folder: Path | None, status: str) -> None:
    refusal = None
    try:
        if folder:
            with tracker.store.briefly():
                click.echo(f"MLflow:  {tracker.log_model(folder)}")
    except TrackingError as error:  # the run is no worse: its model is saved
        refusal = error.reason
    tracker.end(status)  # if the whole store fails, that is the one thing to say
    if refusal:
        click.echo(f"MLflow did not take the model: {refusal}", err=True)


def saved_path(catalog: DataCatalog, name: str) -> Path | None:
    return getattr(catalog.get(name), "saved_path", None)


def saved_paths(catalog: DataCatalog, titles: dict[str, str]) -> dict[str, Path]:
    paths = {title: saved_path(catalog, name) for name, title in titles.items()}
    return {title: path for title, path in paths.items() if path}
