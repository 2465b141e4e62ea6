"""Batches in Label Studio: the labelling config, tasks with guesses, and finished work."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

from viraal_pipeline.corpus.formats import Row
from viraal_pipeline.corpus.formats.label_studio import task_rows
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.errors import InputError
from viraal_pipeline.labelling.folders import LABEL_STUDIO
from viraal_pipeline.labelling.label_studio_api import LabelStudio
from viraal_pipeline.labelling.ledger import Ledger
from viraal_pipeline.labelling.records import Batch, Question
from viraal_pipeline.labelling.scheme import Scheme

_MODEL_VERSION = "VirAAL"  # the editor pre-fills only predictions of the project's version


def pull(server: LabelStudio, title: str) -> Iterator[Row]:
    """Every task's rows. A server's fault is raised at once, and bad tasks after the last row."""
    project = server.find_project(title)
    return _rows(list(server.tasks(project)) if project else [])


def _rows(tasks: list[dict[str, Any]]) -> Iterator[Row]:
    faults = []
    for task in tasks:
        try:
            yield from task_rows(task, Counter())
        except ValueError as error:
            faults.append(f"{LABEL_STUDIO}, task {task['id']}: {error}")
    if faults:
        raise InputError("\n".join(faults))


def push(
    server: LabelStudio, title: str, ledger: Ledger, questions: Sequence[tuple[Batch, Question]]
) -> str:
    """Bring the project's labels up to date, add these tasks, and return its address."""
    project = server.find_project(title)
    config = labelling_config(ledger.offered, project["label_config"] if project else None)
    project = server.save_project(project, title=title, label_config=config)
    if questions:
        tasks = [_task(batch, question, ledger.scheme) for batch, question in questions]
        server.add_tasks(project, tasks)
    if any(question.utterance.is_labelled for _, question in questions):
        server.save_project(project, model_version=_MODEL_VERSION)
    return f"{server.url}/projects/{project['id']}/data"


def labelling_config(offered: Scheme, current: str | None) -> str:
    """Adds what `current` lacks. The server refuses to drop a name in use, and a team may have
    added names or changed the layout there."""
    view = ElementTree.fromstring(current or _EMPTY_CONFIG)
    for item, name, position, names in (
        ("Label", "slots", 0, offered.slots),
        ("Choice", "intent", -1, offered.intents),
    ):
        parent = view.find(f".//{item}s[@name='{name}']")
        if parent is None:
            if not names:
                continue  # the server refuses an empty list
            parent = ElementTree.Element(f"{item}s", name=name, toName="text", showInline="true")
            view.insert(position, parent)
        present = {element.get("value"): element for element in parent.iter(item)}
        for value, description in names.items():
            if value not in present:
                present[value] = ElementTree.SubElement(parent, item, value=value)
            if description:
                present[value].set("hint", description)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode")


_EMPTY_CONFIG = """<View>
  <Text name="text" value="$text" />
  <Header value="Intent" />
  <TextArea name="new_intent" toName="text" maxSubmissions="1" placeholder="A new intent" />
</View>"""


def _task(batch: Batch, question: Question, scheme: Scheme) -> dict[str, Any]:
    guess = scheme.renamed(question.utterance)
    data = {"id": guess.id, "text": guess.text, "batch": batch.number}
    if question.annotator:
        data["assigned_to"] = question.annotator
    prediction = {"model_version": _MODEL_VERSION, "result": results_of(guess)}
    return {"data": data, "predictions": [prediction] if guess.is_labelled else []}


def results_of(row: Utterance) -> list[dict[str, Any]]:
    values: list[tuple[str, str, dict[str, Any]]] = [
        (
            "slots",
            "labels",
            {
                "start": s.start,
                "end": s.end,
                "text": row.text[s.start : s.end],
                "labels": [s.label],
            },
        )
        for s in row.slots or ()
    ]
    if row.intent is not None:
        values.append(("intent", "choices", {"choices": [row.intent]}))
    return [
        {"id": f"guess{i}", "from_name": name, "to_name": "text", "type": kind, "value": value}
        for i, (name, kind, value) in enumerate(values)
    ]
