"""Answers over HTTP, in our own form and in Rasa's. It logs no text."""

import json
import socket
import sys
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..answers import Asked
from .model import Exported
from .rasa import parsed

MAX_BYTES, MAX_TEXTS = 1_000_000, 1000  # of a request
Body = dict[str, Any]


class _TooLarge(ValueError):
    pass


def serve(model: Exported, asked: Asked, host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if ":" in host else host
        print(f"Answering at http://{name}:{listener.getsockname()[1]}", flush=True)
        config = uvicorn.Config(application(model, asked), log_level="warning", access_log=False)
        uvicorn.Server(config).run([listener])


def application(model: Exported, asked: Asked) -> Starlette:
    def predict(body: Body) -> Body:
        if not isinstance(texts := body.get("texts"), list):
            raise ValueError('send {"texts": [TEXT, …]}')
        if len(texts) > MAX_TEXTS:
            raise _TooLarge(f"a request takes at most {MAX_TEXTS:,} texts")
        options = body.get("threshold", asked.threshold), body.get("top_k", asked.top_k)
        return {"predictions": model.predict(texts, *options)}

    def parse(body: Body) -> Body:
        if not isinstance(text := body.get("text"), str):
            raise ValueError('send {"text": TEXT}')
        return parsed(model.predict([text], asked.threshold, sys.maxsize)[0], asked.top_k)

    async def health(request: Request) -> Response:
        return _reply({"status": "ok"})

    routes = [Route(path, health) for path in ("/health", "/status", "/")]
    return Starlette(routes=[*routes, _post("/predict", predict), _post("/model/parse", parse)])


def _post(path: str, work: Callable[[Body], Body]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            return _reply(await run_in_threadpool(work, await _body(request)))
        except ValueError as error:
            code = 413 if isinstance(error, _TooLarge) else 400
            return _reply({"status": "failure", "code": code, "message": str(error)}, code)

    return Route(path, endpoint, methods=["POST"])


async def _body(request: Request) -> Body:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BYTES:
            raise _TooLarge(f"a request takes at most {MAX_BYTES:,} bytes")
    try:
        if isinstance(body := json.loads(content), dict):
            return body
    except (ValueError, RecursionError):
        pass
    raise ValueError("the request is not a JSON object")


def _reply(content: Body, code: int = 200) -> Response:
    return Response(json.dumps(content), code, media_type="application/json")
