"""The published sets of 5 and 10 labels an intent: python -m benchmarks.few_shot [CORPUS ...]

Each is trained with the rest of the training file as an unlabelled pool, and with no other text.
"""

import sys
from dataclasses import replace

from benchmarks.common import mirror, publish_part
from benchmarks.trials import SEEDS, corpus
from viraal_pipeline import read_corpus
from viraal_pipeline.corpus.utterance import same_text

POOLS = {"banking77": "banking77", "hwu64": "few_shot/hwu64"}  # each with its test set


def measure(name: str, n_shots: int, with_pool: bool) -> None:
    data = corpus(POOLS[name])
    by_text = {same_text(row.text): row for row in data.gold}
    published = read_corpus(mirror() / f"few_shot/{name}/train_{n_shots}")
    labelled = [by_text[same_text(row.text)] for row in published]
    assert [row.intent for row in labelled] == [row.intent for row in published]
    if not with_pool:
        data = replace(data, gold=labelled)
    scores = data.trained_on(data.lab(), dict.fromkeys(SEEDS, tuple(row.id for row in labelled)))
    publish_part("few_shot", scores, corpus=name, n_shots=n_shots, pool=with_pool)


def main(*names: str) -> None:
    for name in names or POOLS:
        for n_shots in 5, 10:
            for with_pool in True, False:
                measure(name, n_shots, with_pool)


if __name__ == "__main__":
    main(*sys.argv[1:])
