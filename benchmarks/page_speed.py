"""How long the page's routes keep simulated annotators waiting: `snips`, or a `million` texts.

A wait runs from sending an answer to having the next question. An answer is learnt when `n_learnt`
has come up to it. Each row's ratio is to the first one's, of one person on an idle server.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import public_corpus, publish_part
from benchmarks.page_client import Client, page_on
from viraal_pipeline.corpus.utterance import Utterance

SECONDS, N_FIRST_LABELS, MILLION = 10, 300, 1_000_000
# People, and the seconds that each takes over a text: a tenth of what a person needs, or none.
TEAMS = [(1, 0.3), (10, 0.3), (10, 0)]


def measure(
    page: Client, server: psutil.Process, gold: dict[str, Utterance], people: int, pause: float
) -> dict:
    waits, answered, learnt, busy, peak = [], [], [], [], 0
    end = time.monotonic() + SECONDS

    def work(person: int) -> None:
        own, rng = Client(page.url, f"person {person}"), np.random.default_rng(person)
        (question,) = own.next()
        while time.monotonic() < end:
            time.sleep(pause * rng.uniform(0.5, 1.5))
            started = time.monotonic()
            answered.append((own.answer([(question, gold[question["text"]])]), started))
            (question,) = own.next()
            waits.append(time.monotonic() - started)

    with ThreadPoolExecutor(people) as team:
        working = [team.submit(work, person) for person in range(people)]
        while not (all(each.done() for each in working) and learnt[-1][0] >= max(answered)[0]):
            status = page.get("status")
            learnt.append((status["n_learnt"], time.monotonic()))
            busy.append((status["training"]["state"] == "running", status["state"] == "encoding"))
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [server, *server.children(True)]))
            time.sleep(0.1)
        for each in working:
            each.result()
    lags = [next(at for n_learnt, at in learnt if n_learnt >= n) - sent for n, sent in answered]
    return {
        "people": people,
        "pause": pause,
        **dict(zip(("share_training", "share_encoding"), np.mean(busy, 0), strict=True)),
        "n_answers": len(waits),
        "n_labels": status["n_labelled"],
        "median_ms": 1000 * np.median(waits),
        "p95_ms": 1000 * np.quantile(waits, 0.95),
        "learnt_p95_s": np.quantile(lags, 0.95),
        "peak_gb": peak / 1e9,
    }


class Numbered(dict):
    """The million are SNIPS's texts, over and over, each time with another number at the end."""

    def __missing__(self, text: str) -> Utterance:
        return self[text.rpartition(" ")[0]]


def main(pool: str = "snips") -> None:
    gold = Numbered((row.text, row) for row in public_corpus("snips").train)
    texts, started = list(gold), time.monotonic()
    many = (f"{texts[i % len(texts)]} {i // len(texts)}" for i in range(MILLION))
    with page_on(pool, many if pool == "million" else texts, train=False) as (page, server, _):
        page.next()
        first_question = time.monotonic() - started
        for _ in range(N_FIRST_LABELS // 50):
            page.answer((question, gold[question["text"]]) for question in page.next(50))
        is_encoding = page.get("status")["state"] == "encoding"  # unless the cache has it all
        early = [measure(page, server, gold, *TEAMS[0])] if is_encoding else []
        page.wait_until(lambda status: status["state"] == "ready" and not status["learning"])
        page.next(30)
        rows = [measure(page, server, gold, *TEAMS[0]), *early]
        for team in TEAMS:
            page.post("train")  # which follows the one under way
            page.wait_until(lambda status: status["training"]["progress"] > 0)
            rows.append(measure(page, server, gold, *team))
    table = pd.DataFrame(rows).assign(first_question_s=first_question)
    publish_part("page_speed", table.assign(ratio=table.p95_ms / table.p95_ms[0]), pool=pool)


if __name__ == "__main__":
    main(*sys.argv[1:])
