"""Label Studio's HTTP API: projects and tasks."""

import os
from collections.abc import Iterator
from itertools import count
from typing import Any

import requests

from viraal_pipeline.basics.errors import InputError

_PAGE_SIZE = 100
_SECONDS = (10, 300)  # to connect, and for an answer
_WHERE = "label_studio in conf/local/credentials.yml"
_MAX_REASON = 400


class Unreachable(InputError):
    """The server is down, is not named, or will not let us in."""


class LabelStudio:
    """Texts and the token go to the url in the credentials, and to no other host.

    The environment's proxy is meant for the internet, and may log or decrypt what passes. No url
    shows whether its server is in the building, so only a `proxy` named beside it is used.
    """

    def __init__(self, credentials: Any) -> None:
        self._credentials = credentials if isinstance(credentials, dict) else {}
        self._session = session = requests.Session()
        session.trust_env = False  # also drops .netrc, and the CA bundle, which is put back here
        session.verify = os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE") or True
        if proxy := self._credentials.get("proxy"):
            session.proxies = {"all": str(proxy)}

    @property
    def url(self) -> str:
        return self._credential("url").rstrip("/")

    def find_project(self, title: str) -> dict[str, Any] | None:
        projects = self._pages("/api/projects/", "results", "count", title=title)
        found = [project for project in projects if project["title"] == title]
        if len(found) > 1:
            raise InputError(f"{self.url}: {len(found)} projects are named {title!r}; rename one")
        return found[0] if found else None

    def projects_described(self, words: str) -> list[dict[str, Any]]:
        fields = "id,title,description,label_config"  # so that it counts no project's tasks
        projects = self._pages("/api/projects/", "results", "count", include=fields)
        return [project for project in projects if words in (project["description"] or "")]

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
            bought = self._send("POST", "/api/token/refresh/", json={"refresh": token})
            authorization = f"Bearer {bought['access']}"
        return self._send(method, path, headers={"Authorization": authorization}, **options)

    def _pages(self, path: str, items: str, total: str, **query: Any) -> Iterator[dict[str, Any]]:
        n_seen = 0
        for page in count(1):
            answer = self.call("GET", path, params={**query, "page": page, "page_size": _PAGE_SIZE})
            yield from answer[items]
            n_seen += len(answer[items])
            if not answer[items] or n_seen >= answer[total]:
                return

    def _send(self, method: str, path: str, **options: Any) -> Any:
        try:
            # A redirect would turn a POST into a GET, or carry the texts to another host.
            response = self._session.request(
                method, self.url + path, timeout=_SECONDS, allow_redirects=False, **options
            )
            is_json = "json" in response.headers.get("Content-Type", "")
            answer = response.json() if is_json else None
        except requests.exceptions.SSLError:
            raise Unreachable(
                f"No trusted connection to Label Studio at {self.url}. If your company signs its "
                "certificate, name the company's CA file in REQUESTS_CA_BUNDLE"
            ) from None
        except requests.RequestException as error:
            raise Unreachable(
                f"Cannot reach Label Studio at {self.url} ({type(error).__name__}). Start it, or "
                f"check the url of {_WHERE}. If it lies behind a proxy, add `proxy` there"
            ) from None
        status = response.status_code
        if status in (401, 403):
            raise Unreachable(f"Label Studio at {self.url} refuses the token of {_WHERE}")
        if status == 400 and answer:
            raise InputError(f"Label Studio refuses {method} {path}: {_reason(answer)}")
        if status >= 300 or answer is None:
            # The body may quote any task, so it stays out of the message.
            what = "a redirect, which is not followed" if response.is_redirect else "not its answer"
            raise Unreachable(
                f"{method} {self.url}{path} gave HTTP {status}, {what}. "
                f"Check the url of {_WHERE}, and Label Studio's log"
            )
        return answer

    def _credential(self, name: str) -> str:
        value = str(self._credentials.get(name) or "").strip()
        if not value or (name == "token" and not (value.isascii() and value.isprintable())):
            raise Unreachable(f"Label Studio needs a `url` and a `token`, under {_WHERE}")
        return value


def _reason(answer: Any) -> str:
    """The first complaint, up to where it quotes a task or a guess, which it does as a dict."""
    if isinstance(answer, dict):
        answer = answer.get("validation_errors") or answer.get("detail") or answer
    reason = next(_strings(answer), "it gives no reason").partition("{")[0]
    return " ".join(reason.split()).rstrip(" :")[:_MAX_REASON]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
