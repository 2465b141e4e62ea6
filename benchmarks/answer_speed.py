"""How fast a model answers SNIPS's test texts, beside DistilBERT: one at a time, and all at once.

From raw text to slots, on one thread. Time does not depend on the weights, so both train briefly.
"""

import time
from collections.abc import Callable, Sequence

import numpy as np
import torch

from benchmarks.common import public_corpus, publish, random_labels
from benchmarks.joint_distilbert import JointDistilBert
from viraal_pipeline import Learner
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.languages import ENGLISH

ENCODERS = (ENGLISH, "sentence-transformers/all-MiniLM-L6-v2")
N_LABELS, N_SINGLE, N_REPEATS = 524, 200, 3

Predict = Callable[[Sequence[str]], list]


def ours(labelled: list[Utterance], encoder_name: str) -> Predict:
    learner = Learner.of(labelled, encoder=encoder_name, device="cpu", steps=100)
    learner.teach(dict(enumerate(labelled)))
    learner.train("ce")
    return learner.model().predict


def distilbert(labelled: list[Utterance]) -> Predict:
    model = JointDistilBert(labelled)
    next(model.fine_tune(1e-4))
    return lambda texts: model.predict([Utterance("", text) for text in texts])


def seconds(predict: Predict, texts: Sequence[str]) -> float:
    started = time.perf_counter()
    predict(texts)
    return time.perf_counter() - started


def main() -> None:
    torch.set_num_threads(1)
    corpus = public_corpus("snips")
    labelled, texts = random_labels(corpus, N_LABELS), [row.text for row in corpus.test]
    models = {"distilbert": distilbert(labelled)} | {n: ours(labelled, n) for n in ENCODERS}
    rows = []
    for repeat in range(N_REPEATS):
        for name, predict in models.items():
            latency = np.median([seconds(predict, [text]) for text in texts[:N_SINGLE]])
            throughput = len(texts) / seconds(predict, texts)
            if name == "distilbert":
                its_latency, its_throughput = latency, throughput
            rows.append(
                {
                    "repeat": repeat,
                    "model": name,
                    "latency_ms": 1000 * latency,
                    "texts_a_second": throughput,
                    "latency_gain": its_latency / latency,
                    "throughput_gain": throughput / its_throughput,
                }
            )
    publish("answer_speed", rows)


if __name__ == "__main__":
    main()
