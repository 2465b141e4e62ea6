"""Kills the page's server 200 times while answers arrive, and looks for each acknowledged one.

Each server is a fork of this process, and has no encoder to load, since storing an answer needs
none. An answer with no reply is sent again to the next server, and must then be there once.
"""

import gc
import logging
import multiprocessing
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, redirect_stdout, suppress
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Any

import requests
import uvicorn.protocols.http.auto  # noqa: F401

import viraal_pipeline.labelling.live.coach
import viraal_pipeline.learning.recipes.fast
import viraal_pipeline.page.app  # noqa: F401
from benchmarks.common import publish, scratch_workspace
from benchmarks.page_client import TOKEN, Client
from viraal_pipeline.commands.label import serve_page, workspace_setup
from viraal_pipeline.commands.servers import listen, url_of
from viraal_pipeline.labelling.store.records import row_id, text_key
from viraal_pipeline.labelling.store.snapshots import Mark

N_KILLS, N_PEOPLE, MOST_ANSWERS = 200, 3, 10
TEXTS = [f"message {number}" for number in range(500)]


def quietly(*arguments: Any) -> None:
    logging.disable()
    with redirect_stdout(StringIO()):
        serve_page(*arguments)


def main() -> None:
    rng, numbers = random.Random(0), count()
    acknowledged: set[str] = set()
    unanswered: dict[str, dict] = {}  # by person
    n_cut_off = n_in_mid_write = 0

    def work(url: str, person: str) -> None:
        page = Client(url)
        with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            while True:
                new = {"id": row_id(text_key(rng.choice(TEXTS))), "key": str(next(numbers))}
                answer = unanswered.setdefault(person, new | {"intent": rng.choice("abc")})
                page.post("answers", annotator=person, answers=[answer])
                acknowledged.add(unanswered.pop(person)["key"])

    with scratch_workspace() as workspace, chdir(workspace):
        Path("data/01_raw/pool/chats.txt").write_text("\n".join(TEXTS), encoding="utf-8")
        Path("no_encoder").mkdir()
        Path("conf/local/parameters.yml").write_text("model: {encoder: no_encoder}")
        setup = workspace_setup(None)
        gc.freeze()  # or each fork would copy all that it looks at
        store = setup.desk.store
        for _ in range(N_KILLS):
            with listen("127.0.0.1", 0) as listener:
                arguments = setup, listener, TOKEN, ("127.0.0.1",), False, False
                server = multiprocessing.get_context("fork").Process(target=quietly, args=arguments)
                server.start()
                url, enough = url_of(listener), len(acknowledged) + rng.randint(1, MOST_ANSWERS)
            with ThreadPoolExecutor(N_PEOPLE) as team:
                working = [team.submit(work, url, f"person {i}") for i in range(N_PEOPLE)]
                while len(acknowledged) < enough and not any(each.done() for each in working):
                    time.sleep(0.005)
                time.sleep(rng.uniform(0, 0.02))
                server.kill()
                server.join()
            for each in working:
                each.result()
            n_cut_off += len(unanswered)
            n_in_mid_write += Path(f"{store.path}-journal").exists()
        Mark.of(store)  # raises if it is damaged
        stored = Counter(answer.receipt for answer in store.answers())
    row = {
        "kills": N_KILLS,
        "kills_in_mid_write": n_in_mid_write,
        "acknowledged": len(acknowledged),
        "cut_off": n_cut_off,
        "lost": len(acknowledged - stored.keys()),
        "stored_twice": sum(n > 1 for n in stored.values()),
    }
    publish("page_kills", [row])


if __name__ == "__main__":
    main()
