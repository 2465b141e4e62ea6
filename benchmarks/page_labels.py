"""The model from 500 answers to the page's routes on SNIPS, and the keys and clicks they take.

A simulation: the annotator gives the gold labels, and is never faster than the quick learner. The
full training runs at a fixed point, not by itself, so that little depends on the machine.
"""

import sys
from dataclasses import replace

import pandas as pd

from benchmarks.common import TABLE_SEED, public_corpus, publish_part
from benchmarks.page_actions import n_actions
from benchmarks.page_client import page_on
from viraal_pipeline import load_model
from viraal_pipeline.corpus.formats.native import read_span
from viraal_pipeline.corpus.splits import Splits
from viraal_pipeline.corpus.utterance import text_key
from viraal_pipeline.evaluation.metrics import score

N_ANSWERS, AT_ONCE, TRAININGS = 500, 10, (200,)


def session(corpus: Splits, seed: int) -> dict:
    tested = {text_key(row.text) for row in corpus.test}
    gold = {row.text: row for row in corpus.train if text_key(row.text) not in tested}
    actions = []
    with page_on("snips", gold, train=False, seed=seed) as (page, _, workspace):
        while len(actions) < N_ANSWERS:
            page.wait_until(lambda status: status["state"] == "ready" and not status["learning"])
            scheme, pairs = page.get("scheme"), [(q, gold[q["text"]]) for q in page.next(AT_ONCE)]
            actions += [
                (q["held_out"], n_actions(q, row, scheme), n_actions(q, row, scheme, guesses=False))
                for q, row in pairs
            ]
            if page.answer(pairs) in TRAININGS:
                page.train()
        model = load_model(workspace / page.train("save")["saved"])
        answers = model.answer(corpus.test)
    guessed = [
        replace(row, intent=answer["intent"], slots=tuple(map(read_span, answer["slots"])))
        for row, answer in zip(corpus.test, answers, strict=True)
    ]
    scores = score(corpus.test, guessed)
    counts = pd.DataFrame(actions, columns=["held_out", "guessed", "plain"])
    chosen = counts[~counts.held_out]
    return {
        **{name: scores[name] for name in ("intent_accuracy", "slot_f1", "frame_accuracy")},
        "n_held_out": counts.held_out.sum(),
        "actions": counts.guessed.sum(),
        "actions_without_guesses": counts.plain.sum(),
        "ratio": counts.guessed.sum() / counts.plain.sum(),
        "ratio_where_guessed": chosen.guessed.sum() / chosen.plain.sum(),
        "ratio_of_last_100_guessed": chosen.guessed[-100:].sum() / chosen.plain[-100:].sum(),
    }


if __name__ == "__main__":
    for seed in map(int, sys.argv[1:] or range(TABLE_SEED, TABLE_SEED + 3)):
        result = session(public_corpus("snips"), seed)
        publish_part("page_labels", pd.DataFrame([result]), seed=seed)
