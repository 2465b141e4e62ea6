"""What lists of known values add to slot F1: python -m benchmarks.values

A team's lists are simulated by the values that the pool's gold labels mark, or by half of them.
The scored rows are a tenth of the training file, and add nothing to the lists.
"""

from collections import defaultdict
from dataclasses import astuple, replace

import numpy as np

from benchmarks.common import TABLE_SEED, publish
from benchmarks.quick_runs import Simulation
from benchmarks.trials import corpus
from viraal_pipeline.corpus.utterance import Span, Utterance, same_text
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.runtime.values import Values

N_LABELS = 100
SHARES = {"none": 0.0, "half": 0.5, "all": 1.0}


def lists_of(pool: list[Utterance], share: float, rng: np.random.Generator) -> Values:
    marked = {(s.label, row.text[s.start : s.end]) for row in pool for s in row.slots or ()}
    listed: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for slot, value in sorted(marked):
        if rng.random() < share:
            listed[slot][value] = []
    return Values(listed)


def completed(row: Utterance, values: Values) -> Utterance:
    slots = values.completed(row.text, row.words, map(astuple, row.slots or ()))
    return replace(row, slots=tuple(Span(*slot) for slot in slots))


def measure(name: str) -> list[dict]:
    whole = Simulation.of(rows := corpus(name).gold)
    scored = np.random.default_rng(TABLE_SEED).permutation(len(rows))[: len(rows) // 10]
    gold = [rows[index] for index in scored]
    taken = {same_text(row.text) for row in gold}
    pool = [index for index, row in enumerate(rows) if same_text(row.text) not in taken]
    results = []
    for seed in range(TABLE_SEED, TABLE_SEED + 3):
        rng, learner = np.random.default_rng([seed, 1]), whole.learner()
        learner.teach({index: rows[index] for index in rng.permutation(pool)[:N_LABELS].tolist()})
        learner.train("ce", seed)
        guesses = zip(learner.guess(scored), gold, strict=True)
        tagged = [guess.applied_to(row) for guess, row in guesses]
        for lists, share in SHARES.items():
            values = lists_of([rows[index] for index in pool], share, rng)
            f1 = score(gold, [completed(row, values) for row in tagged])["slot_f1"]
            results.append({"corpus": name, "seed": seed, "lists": lists, "slot_f1": f1})
    return results


if __name__ == "__main__":
    publish("values", [row for name in ("snips", "atis") for row in measure(name)])
