"""What every request must pass, and the headers of every reply."""

import hmac
import socket
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY, LARGEST_UPLOAD = 5 * 10**6, 10**9  # bytes
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass
class Guard:
    """The token opens every route. The page's address also leaves a cookie, which opens only the
    page's own files: a browser sends it to every port of the host, so it must be worth little."""

    app: ASGIApp
    token: str
    host: str  # that it listens on
    proxies: Collection[str] = ()  # the names under which a proxy serves it

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        is_api = scope["path"].startswith("/api/")
        limit = LARGEST_UPLOAD if scope["path"] == "/api/uploads" else LARGEST_BODY
        too_large = HTTPException(413, f"It is larger than {limit // 10**6:,} MB")
        n_bytes = 0
        if is_api:  # whatever a script calls its body: the token already keeps other sites out
            MutableHeaders(scope=scope)["Content-Type"] = "application/json"

        async def limited() -> Message:
            nonlocal n_bytes
            message = await receive()
            n_bytes += len(message.get("body", b""))
            if n_bytes > limit:
                raise too_large
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS | {"Cache-Control": "no-store" if is_api else "no-cache"})
                if self._has_token_in_address(request):
                    headers.append("Set-Cookie", f"{self._cookie}=1; HttpOnly; SameSite=Lax")
            await send(message)

        refusal = self._refusal(request, is_api)
        if not refusal and int(request.headers.get("content-length", 0)) > limit:
            refusal = too_large
        # The app has told of a fault by then. The server would log its message too.
        with suppress(Exception):
            await (_reply(refusal, is_api) if refusal else self.app)(scope, limited, with_headers)

    def _refusal(self, request: Request, is_api: bool) -> HTTPException | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        own = {*_LOOPBACK, self.host, *self.proxies, request.scope["server"][0]}
        if self.host not in _LOOPBACK:
            own.add(socket.gethostname())
        if _name_in(f"//{host}") not in {name.lower() for name in own}:
            return HTTPException(403, "The page is not served under this name; see --allow-host")
        is_own = origin in (None, f"http://{host}", f"https://{host}")
        if not (is_own or _name_in(origin or "") in {name.lower() for name in self.proxies}):
            return HTTPException(403, "Requests from other sites are refused")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _is_same(token.strip(), self.token):
            return None
        has_cookie = any(_is_same(name, self._cookie) for name in request.cookies)
        if not is_api and (has_cookie or self._has_token_in_address(request)):
            return None
        advice = "Open the address that `viraal label` printed, with its token"
        return HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    def _has_token_in_address(self, request: Request) -> bool:
        given = request.query_params.get("token", "")
        return request.scope["path"] == "/" and _is_same(given, self.token)

    @property
    def _cookie(self) -> str:
        """The proof is in its name, so that the pages of two workspaces keep a cookie each."""
        return "viraal-" + hmac.digest(self.token.encode(), b"static files", "sha256").hex()[:32]


def _reply(refusal: HTTPException, is_api: bool) -> Response:
    if is_api:
        return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)
    return PlainTextResponse(refusal.detail, refusal.status_code, refusal.headers)


def _name_in(address: str) -> str | None:
    try:
        parts = urlsplit(address)
        return None if parts.path or "@" in parts.netloc else parts.hostname
    except ValueError:
        return None


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
