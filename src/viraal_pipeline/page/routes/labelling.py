"""Questions and answers."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from viraal_pipeline.labelling.live import review
from viraal_pipeline.labelling.live.answers import Given, Name, Via
from viraal_pipeline.labelling.live.project import Card
from viraal_pipeline.page.routes.shapes import Json, TheProject, card_json, cards_json

router = APIRouter()
Count = Annotated[int, Query(ge=1, le=1000)]


class Sending(BaseModel):
    annotator: Name
    via: Via = "label"
    answers: Annotated[list[Given], Field(max_length=5000)]


@router.get("/next")
def next_questions(project: TheProject, annotator: Name, n: Count = 1) -> Json:
    cards, reason = project.next(annotator, n)
    return {"questions": cards_json(project, cards), "reason": reason}


@router.post("/answers")
def take_answers(project: TheProject, sending: Sending) -> Json:
    entries = project.answer(sending.annotator, sending.answers, sending.via)
    n_labelled = len(project.book.ledger.labels)
    return {"saved": len(entries.answers), "unknown": entries.erased, "n_labelled": n_labelled}


@router.get("/recent")
def recent_answers(project: TheProject, annotator: Name, n: Count = 20) -> Json:
    ledger = project.book.current()
    answers = [
        card_json(
            project, Card(each.utterance, each.utterance.is_labelled, ledger.is_held_out(each.key))
        )
        | {"key": each.receipt, "skip": each.is_skip, "via": each.place}
        for each in review.recent(ledger, annotator, n)
    ]
    return {"answers": answers}
