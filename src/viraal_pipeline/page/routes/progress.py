"""Where the project stands, and its model."""

from dataclasses import asdict
from time import monotonic
from typing import Annotated

from fastapi import APIRouter, Body, Request

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance, clean_name
from viraal_pipeline.labelling.live import tallies
from viraal_pipeline.labelling.live.trouble import TooEarly
from viraal_pipeline.labelling.round.progress import progress
from viraal_pipeline.page.routes.shapes import Json, TheProject, label_json, ranking_json
from viraal_pipeline.runtime.words import MAX_TEXT_LENGTH, without_halves

router = APIRouter()
Message = Annotated[str, Body(embed=True, max_length=MAX_TEXT_LENGTH)]
_SECONDS_ACTIVE = 120


@router.get("/status")
def status(request: Request, project: TheProject, annotator: str = "") -> Json:
    ledger, stock, coach = project.book.current(), project.stock, project.coach
    n_learnt = coach.guesser.n_learnt_of(ledger) if coach else 0
    counts, seen_at = tallies.by_annotator(ledger), project.seen_at.copy()
    active = {name for name, time in seen_at.items() if monotonic() - time < _SECONDS_ACTIVE}
    is_learning = bool(stock.vectors) and not coach
    return {
        "state": "loading" if is_learning else stock.state,
        "error": stock.error,
        "workspace": project.name,
        "version": f"{project.book.version}-{stock.n_readings}",
        "demo": request.app.state.demo,
        "multi_intent": project.setup.model.multi_intent,
        "n_pool": len(stock.texts or ()),
        "n_encoded": stock.n_encoded,
        "n_to_encode": stock.n_to_encode,
        "n_labelled": len(ledger.labels),
        "n_learnt": n_learnt,
        "n_held_out": tallies.n_held_out(ledger),
        "n_skipped": ledger.n_skipped,
        "n_mine": counts[clean_name(annotator)],
        "n_to_review": project.n_to_review,
        "learning": n_learnt < len(ledger.labels),
        "training": asdict(project.training.report),
        "annotators": [
            {"name": name, "n_labelled": counts[name], "active": name in active}
            for name in sorted({*counts, *active})
        ],
        "notices": list(project.notices),
    }


@router.get("/progress")
def report(project: TheProject) -> Json:
    ledger = project.book.current()
    agreed, n_pairs = tallies.agreement(ledger)
    return progress(project.setup.desk, ledger) | {
        "n_held_out": tallies.n_held_out(ledger),
        "agreement": agreed and agreed._asdict() | {"n": n_pairs},
    }


@router.post("/try")
def try_message(project: TheProject, text: Message) -> Json:
    if not (row := Utterance("", without_halves(text))).words:
        raise InputError("Write a message first")
    project.book.current()
    guesser = project.coach and project.coach.present_guesser()
    if not (guesser and guesser.knows_anything):
        raise TooEarly("There is nothing to guess from yet. Label a few messages first")
    row, ranking, guess = guesser.try_out(row)
    sureness = {"confidence": guess.confidence, "in_scope": guess.in_scope if row.intent else None}
    return {"text": row.text, **label_json(row), **sureness, "ranking": ranking_json(ranking)}


@router.post("/train")
def train(project: TheProject) -> Json:
    project.train(save=False)
    return asdict(project.training.report)


@router.post("/save")
def save(project: TheProject) -> Json:
    project.train(save=True)
    return asdict(project.training.report)
