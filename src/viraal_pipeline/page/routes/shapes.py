"""What the routes share: the project, and the JSON of a text."""

from typing import Annotated, Any

from fastapi import Depends, Request

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.live.project import Card, Project
from viraal_pipeline.labelling.store.records import row_id, text_key

Json = dict[str, Any]


async def _project(request: Request) -> Project:
    return request.app.state.project


TheProject = Annotated[Project, Depends(_project)]


def label_json(row: Utterance) -> Json:
    slots = row.slots and [{"start": s.start, "end": s.end, "label": s.label} for s in row.slots]
    return {"intent": row.intent, "slots": slots}


def ranking_json(ranking: list[tuple[str, float]]) -> list[Json]:
    return [{"intent": name, "confidence": round(chance, 4)} for name, chance in ranking]


def cards_json(project: Project, cards: list[Card]) -> list[Json]:
    return [card_json(project, card) for card in cards]


def card_json(project: Project, card: Card) -> Json:
    row = project.as_shown(card.row)
    text = row.text
    return {
        "id": row_id(text_key(text)),
        "text": text,
        **label_json(row),
        "words": Utterance("", text).words,
        "labelled": card.labelled,
        "held_out": card.held_out,
        **({"second_opinion": True} if card.second_opinion else {}),
        **({"ranking": ranking_json(card.ranking)} if card.ranking else {}),
    }
