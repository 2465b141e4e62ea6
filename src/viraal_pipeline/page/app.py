"""The web application, and the status of each kind of failure."""

import errno
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from anyio import to_thread
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, JSONResponse
from starlette.staticfiles import StaticFiles

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.labelling.live.files import Uploads
from viraal_pipeline.labelling.live.groups import Groups
from viraal_pipeline.labelling.live.project import Project
from viraal_pipeline.labelling.live.search import Search
from viraal_pipeline.labelling.live.trouble import NotReady, TooEarly, explained
from viraal_pipeline.labelling.round.desk import Busy
from viraal_pipeline.labelling.store.database import StoreFailure
from viraal_pipeline.page.routes import files, finding, labelling, progress, review

_STATIC = Path(__file__).with_name("static")
_THREADS = 200  # so that people who wait for the first texts hold up nobody's status
_FULL = "The server's disk is full, so this was not saved. Free some space there."


def create_app(project: Project, demo: bool = False) -> FastAPI:
    """It checks nobody: put a `Guard` in front of it."""
    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=_with_threads)
    app.state.project, app.state.demo = project, demo
    app.state.search, app.state.groups = Search(project), Groups(project)
    app.state.uploads = Uploads(project)
    for routes in (labelling, finding, review, progress, files):
        app.include_router(routes.router, prefix="/api")
    for kind in (HTTPException, RequestValidationError, InputError, OSError, Exception):
        app.add_exception_handler(kind, _failed)
    # Windows takes these from its registry, where other programs get them wrong.
    for ending, kind_of_file in ((".js", "text/javascript"), (".css", "text/css")):
        mimetypes.add_type(kind_of_file, ending)
    app.add_route("/", lambda _: FileResponse(_STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


@asynccontextmanager
async def _with_threads(_: FastAPI) -> AsyncIterator[None]:
    to_thread.current_default_thread_limiter().total_tokens = _THREADS
    yield


async def _failed(_: Request, error: Exception) -> JSONResponse:
    status, message = 422, str(error)
    match error:
        case HTTPException():
            status, message = error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][1:] or first["loc"]))
            message = f"{place}: {first['msg'].removeprefix('Value error, ')}"
        case StoreFailure(is_full=True) | OSError(errno=errno.ENOSPC | errno.EDQUOT):
            status, message = 507, _FULL
        case NotReady() | Busy() | StoreFailure() | OSError():
            status = 503
        case TooEarly():
            status = 409
        case InputError() | ClientDisconnect():
            pass
        case _:
            status, message = 500, explained(error)
    columns = {"columns": error.columns} if hasattr(error, "columns") else {}
    return JSONResponse({"error": message.encode(errors="replace").decode(), **columns}, status)
