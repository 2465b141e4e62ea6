"""Search and groups."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request

from viraal_pipeline.labelling.live.groups import Groups
from viraal_pipeline.labelling.live.search import Search
from viraal_pipeline.page.routes.shapes import Json, TheProject, cards_json
from viraal_pipeline.runtime.words import MAX_TEXT_LENGTH

router = APIRouter()
Ids = Annotated[tuple[str, ...], Query(max_length=100)]


@router.get("/search")
def search_texts(
    request: Request,
    project: TheProject,
    q: Annotated[str, Query(max_length=MAX_TEXT_LENGTH)] = "",
    n: Annotated[int, Query(ge=1, le=10_000)] = 50,
    mode: Literal["meaning", "words"] = "meaning",
    like: Ids = (),
    unlike: Ids = (),
    unlabelled: bool = False,
    partial: bool = False,
) -> Json:
    search: Search = request.app.state.search
    n_hits = None
    if mode == "words" and not like:
        cards, n_hits = search.by_words(q, n, unlabelled)
    else:
        if not partial:
            project.stock.wait_for_the_rest()
        cards = search.by_meaning(q, n, unlabelled, *map(project.with_ids, (like, unlike)))
    return {"texts": cards_json(project, cards), "n_hits": n_hits}


@router.get("/groups")
def list_groups(
    request: Request,
    project: TheProject,
    unknown: bool = False,
    limit: Annotated[int, Query(ge=1)] = 100,
) -> Json:
    groups: Groups = request.app.state.groups
    shown, total, is_working = groups.listed(unknown, limit)
    listed = [
        vars(each)
        | {part: cards_json(project, getattr(each, part)) for part in ("typical", "borderline")}
        for each in shown
    ]
    return {"state": "working" if is_working else "ready", "total": total, "groups": listed}
