"""The labels, those to check, and the names of intents and slots."""

from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.labelling.live import review, tallies
from viraal_pipeline.labelling.live.answers import Name
from viraal_pipeline.labelling.live.pool import key_of
from viraal_pipeline.labelling.live.project import Card
from viraal_pipeline.labelling.store.scheme import Kind, name_counts
from viraal_pipeline.page.routes.shapes import Json, TheProject, card_json, label_json

router = APIRouter()
Limit = Annotated[int, Query(ge=1, le=1000)]


class Named(BaseModel):
    kind: Literal["intent", "slot"]
    name: Name

    @property
    def section(self) -> Kind:
        return "intents" if self.kind == "intent" else "slots"


class Description(Named):
    description: Annotated[str, Field(max_length=1000)] | None = None


class Renaming(Named):
    to: Name


class Split(BaseModel):
    annotator: Name
    intent: Name
    parts: Annotated[dict[Name, list[str]], Field(min_length=2, max_length=20)]


@router.get("/labels")
def browse_labels(
    project: TheProject,
    wanted: Annotated[review.Filter, Depends()],
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Limit = 50,
) -> Json:
    ledger = project.book.current()
    rows = review.browse(ledger, wanted)
    labels = [
        card_json(project, card) | {"annotators": review.voices_on(ledger, key_of(card.row))}
        for card in project.cards(rows[offset : offset + limit], ledger)
    ]
    return {"total": len(rows), "labels": labels}


@router.get("/review")
def labels_to_check(project: TheProject, limit: Limit = 100) -> Json:
    ledger, items = project.book.current(), []
    checks = project.checks(ledger)
    for key, reason, answers, suggestion in checks[:limit]:
        row = ledger.labels.get(key) or answers[-1].utterance
        said = [*((each.voice, each.utterance) for each in answers), (None, suggestion)]
        views = [{"who": who, **label_json(project.as_shown(view))} for who, view in said if view]
        items.append(
            card_json(project, Card(row, labelled=True, held_out=ledger.is_held_out(key)))
            | {"reason": "came_back" if reason == "waiting" else reason, "views": views}
        )
    return {"total": len(checks), "items": items}


@router.get("/scheme")
def label_scheme(project: TheProject) -> Json:
    ledger = project.book.current()
    offered, usual = ledger.offered, tallies.slots_by_intent(ledger)
    n_intents, n_slots = name_counts(ledger.labels.values(), apart=offered.multi_intent)
    intents = [
        {"name": name, "description": text, "count": n_intents[name], "slots": usual.get(name, [])}
        for name, text in offered.intents.items()
        if name != OUT_OF_SCOPE
    ]
    slots = [
        {"name": name, "description": text, "count": n_slots[name]}
        for name, text in offered.slots.items()
    ]
    return {
        "intents": intents,
        "slots": slots,
        "n_out_of_scope": n_intents[OUT_OF_SCOPE],
        "given_up": {kind: review.given_up(ledger.scheme, kind) for kind in get_args(Kind)},
    }


@router.post("/scheme/describe")
def describe(project: TheProject, asked: Description) -> Json:
    review.describe(project, asked.section, asked.name, asked.description)
    return label_scheme(project)


@router.post("/scheme/rename")
def rename(project: TheProject, asked: Renaming) -> Json:
    review.rename(project, asked.section, asked.name, asked.to)
    return label_scheme(project)


@router.get("/scheme/split")
def propose_split(
    project: TheProject, intent: Name, n: Annotated[int, Query(ge=2, le=20)] = 2
) -> Json:
    parts = [
        {"name": name, "texts": [card_json(project, Card(row, labelled=True)) for row in rows]}
        for name, rows in review.propose_split(project, intent, n)
    ]
    return {"parts": parts}


@router.post("/scheme/split")
def split(project: TheProject, asked: Split) -> Json:
    return {"n_to_sort": review.split(project, asked.annotator, asked.intent, asked.parts)}
