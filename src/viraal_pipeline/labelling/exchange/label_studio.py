"""Batches in Label Studio: a store's projects, tasks with guesses, and finished work."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import Row
from viraal_pipeline.corpus.formats.intents import MIXED
from viraal_pipeline.corpus.formats.label_studio import task_rows
from viraal_pipeline.labelling.exchange.folders import LABEL_STUDIO, HandedIn
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio, Unreachable
from viraal_pipeline.labelling.exchange.label_studio_form import Form
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Batch, Question

_MODEL_VERSION = "VirAAL"  # the editor pre-fills only predictions of the project's version


@dataclass(frozen=True)
class Project:
    """The one that gets new tasks."""

    title: str
    mark: str  # in its description, so that it is found under any title
    saved: dict[str, Any] | None  # None until the first batch makes it
    has_slots: bool


def pull(
    server: LabelStudio, store_name: str, title: str | None, expects_work: bool
) -> tuple[Project, HandedIn]:
    """The work in every project that the store has used. `title` names the one to use now."""
    mark, wanted = f"(VirAAL label store {store_name})", title or f"VirAAL {store_name}"
    titled = server.find_project(wanted)
    marked = sorted(server.projects_described(mark), key=lambda project: project["id"])
    current = titled if title or not marked else marked[-1]
    pulled, has_slots, waiting = HandedIn(Path()), False, {}
    used = {project["id"]: project for project in [*marked, titled] if project}
    for project in used.values():
        tasks, unread = list(server.tasks(project)), Counter[str]()
        form = _form(server, project, bool(tasks))
        pulled.open_in.clear()
        notices = Counter[str]()
        pulled.add(LABEL_STUDIO, _rows([form.in_our_names(t, unread) for t in tasks], notices))
        if notices[MIXED]:
            pulled.warnings.append(f"{LABEL_STUDIO}: {MIXED}: {notices[MIXED]}")
        pulled.warnings += [
            f"{LABEL_STUDIO}: {count} answers under `{name}` are not read as intents or slots."
            for name, count in unread.items()
        ]
        if mark not in (description := project["description"] or ""):
            server.save_project(project, description=f"{description} {mark}".strip())
        if current and project["id"] == current["id"]:
            has_slots, waiting = form.has_slots, dict(pulled.open_in)
    if expects_work and not used:
        raise Unreachable(
            f"Labels came from Label Studio, but {server.url} has no project {wanted!r}. Give its "
            "title in labelling.project or, if it was deleted, make an empty one of that title"
        )
    pulled.open_in = waiting
    return Project(wanted, mark, current, has_slots), pulled


def push(
    server: LabelStudio,
    project: Project,
    ledger: Ledger,
    questions: Sequence[tuple[Batch, Question]],
) -> str:
    """Bring the project's labels up to date, add these tasks, and return its address."""
    if project.saved:  # the team may have changed it during the training
        saved = server.call("GET", f"/api/projects/{project.saved['id']}/")
        form = _form(server, saved, bool(saved["task_number"]))
        fields = {}
    else:
        saved, form = None, Form()
        fields = {"title": project.title, "description": project.mark}
    form.offer(ledger.offered)
    saved = server.save_project(saved, label_config=form.config, **fields)
    tasks = [_task(batch, question, form, ledger) for batch, question in questions]
    if tasks:
        server.add_tasks(saved, tasks)
    if any(task["predictions"] for task in tasks):
        server.save_project(saved, model_version=_MODEL_VERSION)
    return f"{server.url}/projects/{saved['id']}/data"


def _form(server: LabelStudio, project: dict[str, Any], has_tasks: bool) -> Form:
    try:
        return Form(project["label_config"], has_tasks)
    except ValueError as error:
        raise InputError(
            f"Label Studio's project {project['title']!r}: {error}. "
            f"Change it at {server.url}/projects/{project['id']}/settings/labeling"
        ) from None


def _rows(tasks: list[dict[str, Any]], notices: Counter[str]) -> Iterator[Row]:
    """Bad tasks are raised together, after the last row."""
    faults = []
    for task in tasks:
        try:
            yield from task_rows(task, notices)
        except ValueError as error:
            faults.append(f"{LABEL_STUDIO}, task {task['id']}: {error}")
    if faults:
        raise InputError("\n".join(faults))


def _task(batch: Batch, question: Question, form: Form, ledger: Ledger) -> dict[str, Any]:
    guess = ledger.scheme.renamed(question.utterance)
    data = form.data_of(guess) | {"batch": batch.number}
    if question.annotator:
        data["assigned_to"] = question.annotator
    prediction = {"model_version": _MODEL_VERSION, "result": form.results_of(guess)}
    return {"data": data, "predictions": [prediction] if prediction["result"] else []}
