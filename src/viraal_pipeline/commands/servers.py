"""Serves another tool's web app in this process, so that it asks nothing of any other host."""

import re
import socket
import threading
import warnings
import webbrowser
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

import click

from viraal_pipeline.basics.errors import InputError

_PAGES = ["/", "/workflow"]
_OUTSIDE_LINK = re.compile(r'<link\b[^>]*\bhref="https?://[^>]*>')
# The browser enforces it, whatever a later version of the tool may try to load.
_THIS_HOST_ONLY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


browser_option = click.option("--browser/--no-browser", default=True, help="Open the page.")


def address_options(port: int) -> Callable[[Any], Any]:
    host_option = click.option("--host", default="127.0.0.1", show_default=True)
    port_option = click.option(
        "--port", type=click.IntRange(0, 65535), default=port, show_default=True
    )
    return lambda command: host_option(port_option(command))


def listen(host: str, port: int) -> socket.socket:
    """Before the tool's slow start, so that a port in use is refused at once."""
    # These are about the tools' own code, and nothing that a user can act on.
    warnings.filterwarnings("ignore", module=r"(kedro_viz|mlflow)\.", message=".*deprecated")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"{host}:{port}: {error.strerror}; give another --port") from None
    # asyncio sets it only on its own sockets. Without it, each reply's body waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve_pages(
    app: Any,
    listener: socket.socket,
    head: str,
    fixed_answers: Mapping[str, tuple[int, Any]],
    opens_browser: bool,
) -> None:
    """`head` is HTML to add to the page.

    `fixed_answers` gives a status and JSON for the paths, by their start, at which the app itself
    would call out.
    """
    from starlette.responses import HTMLResponse, JSONResponse

    async def confine(request: Any, answer: Callable[[Any], Awaitable[Any]]) -> Any:
        for start, (status, content) in fixed_answers.items():
            if request.url.path.startswith(start):
                return JSONResponse(content, status)
        response = await answer(request)
        if request.url.path in _PAGES and response.status_code == 200:
            html = b"".join([part async for part in response.body_iterator]).decode()
            html = _OUTSIDE_LINK.sub("", html).replace("</head>", f"{head}</head>", 1)
            guards = {k: v for k, v in response.headers.items() if k.startswith("x-")}
            response = HTMLResponse(html, headers=guards)
        response.headers.append("content-security-policy", _THIS_HOST_ONLY)
        return response

    app.middleware("http")(confine)
    if opens_browser:
        open_in_browser(url_of(listener))
    run_server(app, listener, "Open {url}")


def run_server(app: Any, listener: socket.socket, greeting: str) -> None:
    import uvicorn

    click.echo(f"{greeting.format(url=url_of(listener))} (Ctrl-C stops it)")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def open_in_browser(url: str) -> None:
    """In a thread, since a terminal's browser returns only when it is closed."""
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
