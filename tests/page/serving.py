"""A real server on a real socket, in this process, which has torch loaded already."""

import threading
from contextlib import closing, contextmanager

import requests
import uvicorn

from tests.labelling.plain_round import desk_of, parameters_of
from tests.support import wait_until
from viraal_pipeline.commands.servers import listen, url_of
from viraal_pipeline.labelling.live.project import Project
from viraal_pipeline.labelling.live.setup import Setup
from viraal_pipeline.labelling.store.scheme import SCHEME
from viraal_pipeline.page.app import create_app
from viraal_pipeline.page.guard import Guard

TOKEN = "a-token-for-tests"


class Client:
    def __init__(self, url, gold=()):
        self.url, self.gold = url, {row.text: row for row in gold}
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {TOKEN}"

    def send(self, method, route, **options):
        return self.session.request(method, f"{self.url}/api/{route}", timeout=200, **options)

    def get(self, route, **query):
        return _json(self.send("GET", route, params=query))

    def post(self, route, **body):
        return _json(self.send("POST", route, json=body))

    def next(self, annotator="anna", n=1):
        return self.get("next", annotator=annotator, n=n)["questions"]

    def answer(self, *answers, annotator="anna", **more):
        return self.post("answers", annotator=annotator, answers=answers, **more)

    def right(self, question, **changes):
        row = self.gold[question["text"]]
        slots = [{"start": s.start, "end": s.end, "label": s.label} for s in row.slots]
        return {"id": question["id"], "intent": row.intent, "slots": slots} | changes

    def label(self, n, annotator="anna"):
        questions = self.next(annotator, n)
        self.answer(*map(self.right, questions), annotator=annotator)
        return questions

    def labels(self, **query):
        return {each["id"]: each for each in self.get("labels", limit=1000, **query)["labels"]}

    def settle(self):
        """Until all is encoded and learnt."""

        def has_settled():
            status = self.get("status")
            assert not status["error"]
            return status["state"] == "ready" and status["n_learnt"] == status["n_labelled"]

        wait_until(has_settled, 120)
        return self.get("status")


def _json(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


def fill_pool(workspace, rows, name="chat.txt"):
    lines = "".join(f"{row.text}\n" for row in rows)
    (workspace.root / "data/01_raw/pool" / name).write_text(lines, encoding="utf-8")


@contextmanager
def served(workspace, gold=(), model=None, proxies=(), **labelling):
    root = workspace.root
    given = parameters_of(root, {"train": False} | labelling, model or {})
    folders = root / "data/01_raw/pool", root / "data/01_raw/labels", root / SCHEME
    cache = root / "data/04_feature/cache"
    setup = Setup(desk_of(root), *folders, cache, given.labelling, given.model, given.compute)
    with listen("127.0.0.1", 0) as listener, closing(Project(setup)) as project:
        app = Guard(create_app(project), TOKEN, "127.0.0.1", proxies)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        client = Client(url_of(listener), gold)
        project.start()
        thread.start()
        try:
            yield client
        finally:
            client.session.close()
            server.should_exit = True
            thread.join()
