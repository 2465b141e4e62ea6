"""Uploads and downloads."""

from dataclasses import asdict
from io import BufferedIOBase
from typing import Annotated, cast

from fastapi import APIRouter, Body, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.corpus.formats.registry import WRITERS
from viraal_pipeline.labelling.live.files import Uploads, exported
from viraal_pipeline.page.routes.progress import status
from viraal_pipeline.page.routes.shapes import Json, TheProject

router = APIRouter()


@router.post("/uploads")
async def upload(request: Request, name: Annotated[str, Query(max_length=500)]) -> Json:
    """The body is the file. The query may hold any option for reading it."""
    uploads: Uploads = request.app.state.uploads
    given: Json = {k: v for k, v in request.query_params.items() if v and k != "name"}
    if ignored := given.get("ignore_columns"):
        given["ignore_columns"] = ignored.split(",")
    options = ReadOptions.parse(given)
    with uploads.scratch() as content:
        async for chunk in request.stream():
            content.write(chunk)
        content.seek(0)
        file = cast(BufferedIOBase, content)
        return asdict(await run_in_threadpool(uploads.preview, name, file, options))


@router.post("/pool")
def add_to_pool(
    request: Request, project: TheProject, upload: Annotated[str, Body(embed=True)]
) -> Json:
    request.app.state.uploads.add(upload)
    return status(request, project)


@router.get("/formats")
def formats() -> Json:
    return {"formats": list(WRITERS)}


@router.get("/download")
def download(project: TheProject, format: str = "csv") -> Response:
    if format not in WRITERS:
        raise InputError(f"format: choose one of {', '.join(WRITERS)}")
    name, content = exported(project, format)
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=disposition, media_type="application/octet-stream")
