"""What the server refuses, on a workspace that needs no encoder."""

import http.client
import logging
import re
import sqlite3

import pytest
import requests

from tests.page.serving import TOKEN, fill_pool, served
from viraal_pipeline.labelling.live import review
from viraal_pipeline.labelling.store import database
from viraal_pipeline.page import guard
from viraal_pipeline.page.routes import files, finding, labelling, progress
from viraal_pipeline.page.routes import review as review_routes

ROUTES = [
    (method, route.path)
    for group in (files, finding, labelling, progress, review_routes)
    for route in group.router.routes
    for method in route.methods
]


@pytest.fixture(scope="module")
def page(make_workspace):
    with served(make_workspace(), proxies=["labels.example.org"]) as client:
        yield client


@pytest.fixture
def stranger():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_every_route_needs_the_token(page, stranger):
    paths = [("GET", "/"), ("GET", "/static/main.js"), *((m, f"/api{p}") for m, p in ROUTES)]
    for method, path in paths:
        for headers in ({}, {"Authorization": "Bearer wröng"}, {"Authorization": TOKEN}):
            assert stranger.request(method, page.url + path, headers=headers).status_code == 401


def test_the_address_opens_the_page_and_no_data(page, stranger):
    first = stranger.get(f"{page.url}/?token={TOKEN}")
    assert "default-src 'none'" in first.headers["Content-Security-Policy"]
    assert "unsafe" not in first.headers["Content-Security-Policy"]
    assert TOKEN not in first.headers["Set-Cookie"]
    assert stranger.get(page.url).text == first.text
    script = stranger.get(f"{page.url}/static/main.js")
    assert script.headers["Content-Type"].startswith("text/javascript")
    assert stranger.get(f"{page.url}/api/status?token={TOKEN}").status_code == 401
    assert stranger.get(f"{page.url}/static/%2e%2e/guard.py").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "labels.example.org", "Origin": "https://labels.example.org"}, 200),
        ({"Origin": "https://labels.example.org"}, 200),
        ({"Host": "evil.example"}, 403),
        ({"Host": "localhost.evil.example"}, 403),
        ({"Host": "evil.example@localhost"}, 403),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(page, headers, status):
    assert page.send("GET", "status", headers=headers).status_code == status


def test_sizes_are_limited(page, monkeypatch):
    monkeypatch.setattr(guard, "LARGEST_BODY", 1000)
    monkeypatch.setattr(guard, "LARGEST_UPLOAD", 1000)
    for route in ("answers", "uploads?name=a.txt"):
        assert page.send("POST", route, data=b"x" * 1001).status_code == 413
        connection = http.client.HTTPConnection(page.url.removeprefix("http://"))
        headers = {"Authorization": f"Bearer {TOKEN}", "Transfer-Encoding": "chunked"}
        chunks = b"3e9\r\n" + b"x" * 1001 + b"\r\n0\r\n\r\n"
        connection.request("POST", f"/api/{route}", chunks, headers)
        assert connection.getresponse().status == 413
    assert page.send("GET", "next?annotator=a&n=1000000").status_code == 422


def test_a_fault_quotes_no_text(page, monkeypatch, caplog):
    def fail(ledger, wanted):
        raise KeyError(wanted.words)

    monkeypatch.setattr(review, "browse", fail)
    with caplog.at_level(logging.DEBUG, "viraal_pipeline"):
        reply = page.send("GET", "labels?q=Quirin")
    assert reply.status_code == 500 and "KeyError" in caplog.text
    assert "Quirin" not in reply.text + caplog.text


def test_an_empty_workspace_answers_every_route(page):
    assert page.get("next", annotator="anna") == {"questions": [], "reason": "nothing_left"}
    assert page.get("search", q="hello")["texts"] == page.get("groups")["groups"] == []
    assert page.get("progress")["curve"] == page.get("review")["items"] == []
    for route in ("train", "save", "try"):
        assert page.send("POST", route, data='{"text": "hello"}').status_code == 409


def test_every_route_is_documented(request):
    manual = (request.config.rootpath / "docs/page-server.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\| `(GET|POST) /api(/[\w/]+)", manual)) == set(ROUTES)


def test_on_a_full_disk_nothing_is_acknowledged_or_lost(workspace, demo, monkeypatch):
    def connect_to_full_disk(path):
        db = sqlite3.connect(path, isolation_level=None)
        db.execute("PRAGMA max_page_count = 1")  # which stops it at its present size
        return db

    fill_pool(workspace, demo[:100])
    with served(workspace, demo) as page:
        page.label(5)
        answers = [page.right(each, key=each["id"]) for each in page.next(n=60)]
        with monkeypatch.context() as patch:
            patch.setattr(database, "connect", connect_to_full_disk)
            reply = page.send("POST", "answers", json={"annotator": "anna", "answers": answers})
        assert reply.status_code == 507 and "disk is full" in reply.json()["error"]
        assert page.get("status")["n_labelled"] == 5
        assert page.answer(*answers)["n_labelled"] == 65
