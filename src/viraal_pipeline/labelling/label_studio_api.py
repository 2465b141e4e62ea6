"""Label Studio's HTTP API: projects and tasks."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import requests

from viraal_pipeline.errors import InputError

_PAGE_SIZE = 100
_SECONDS = (10, 300)  # to connect, and for an answer
_WHERE = "label_studio in conf/local/credentials.yml"


class Unreachable(InputError):
    """The server is down, is not named, or will not let us in."""


class LabelStudio:
    def __init__(self, credentials: Any) -> None:
        self._credentials = credentials if isinstance(credentials, dict) else {}
        self._session = requests.Session()

    @property
    def url(self) -> str:
        return self._credential("url").rstrip("/")

    def find_project(self, title: str) -> dict[str, Any] | None:
        projects = self._pages("/api/projects/", "results", "count", title=title)
        found = [project for project in projects if project["title"] == title]
        if len(found) > 1:
            raise InputError(f"{self.url}: {len(found)} projects are named {title!r}; rename one")
        return found[0] if found else None

    def save_project(self, existing: dict[str, Any] | None, **fields: Any) -> dict[str, Any]:
        if existing is None:
            return dict(self.call("POST", "/api/projects/", json=fields))
        if any(existing.get(name) != value for name, value in fields.items()):
            return dict(self.call("PATCH", f"/api/projects/{existing['id']}/", json=fields))
        return existing

    def tasks(self, project: dict[str, Any]) -> Iterator[dict[str, Any]]:
        return self._pages("/api/tasks/", "tasks", "total", project=project["id"], fields="all")

    def add_tasks(self, project: dict[str, Any], tasks: list[dict[str, Any]]) -> None:
        self.call("POST", f"/api/projects/{project['id']}/import", json=tasks)

    def call(self, method: str, path: str, **options: Any) -> Any:
        token = self._credential("token")
        authorization = f"Token {token}"
        if token.count(".") == 2:  # a personal access token, which buys one that lasts minutes
            bought = self._send("POST", "/api/token/refresh/", None, json={"refresh": token})
            authorization = f"Bearer {bought['access']}"
        return self._send(method, path, authorization, **options)

    def _pages(self, path: str, items: str, total: str, **query: Any) -> Iterator[dict[str, Any]]:
        n_seen = 0
        for page in count(1):
            answer = self.call("GET", path, params={**query, "page": page, "page_size": _PAGE_SIZE})
            yield from answer[items]
            n_seen += len(answer[items])
            if not answer[items] or n_seen >= answer[total]:
                return

    def _send(self, method: str, path: str, authorization: str | None, **options: Any) -> Any:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if authorization:
                request.headers["Authorization"] = authorization
            return request

        try:
            # A redirect would turn a POST into a GET, or carry the texts to another host.
            response = self._session.request(
                method,
                self.url + path,
                auth=sign,
                timeout=_SECONDS,
                allow_redirects=False,
                **options,
            )
        except requests.RequestException as error:
            raise Unreachable(
                f"Cannot reach Label Studio at {self.url} ({type(error).__name__}). "
                f"Start it, or check the url of {_WHERE}, and run again"
            ) from None
        if response.status_code in (401, 403):
            raise Unreachable(f"Label Studio at {self.url} refuses the token of {_WHERE}")
        if response.status_code >= 300 or "json" not in response.headers.get("Content-Type", ""):
            # The body may quote a task, so it stays out of the message.
            raise Unreachable(
                f"{method} {self.url}{path} gave HTTP {response.status_code}, not Label Studio's "
                f"usual answer. Check the url of {_WHERE}, and the server's log"
            )
        return response.json()

    def _credential(self, name: str) -> str:
        value = str(self._credentials.get(name) or "").strip()
        if not value or (name == "token" and not (value.isascii() and value.isprintable())):
            raise Unreachable(f"Label Studio needs a `url` and a `token`, under {_WHERE}")
        return value
