"""small-text with breaking ties, over a logistic regression on sentence embeddings, on Banking77.

It gets our pool, our budget and our guide's vectors, and a first quarter from our cold start.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import LabelEncoder, normalize
from small_text import (
    BreakingTies,
    PoolBasedActiveLearner,
    SklearnClassifierFactory,
    SklearnDataset,
)

from benchmarks.common import publish
from benchmarks.trials import SEEDS, corpus

INVERSE_PENALTIES = (10, 100, 1000)
QUERY_SIZE, N_ROUNDS = 250, 3


def learn(
    vectors: np.ndarray, intents: np.ndarray, first: np.ndarray, inverse_penalty: float
) -> LogisticRegression:
    n_intents = intents.max() + 1
    factory = SklearnClassifierFactory(
        LogisticRegression(C=inverse_penalty, max_iter=500), n_intents
    )
    pool = SklearnDataset(vectors, intents, target_labels=np.arange(n_intents))
    learner = PoolBasedActiveLearner(factory, BreakingTies(), pool)
    learner.initialize_data(first, intents[first])
    for _ in range(N_ROUNDS):
        learner.update(intents[learner.query(QUERY_SIZE)])
    return learner.classifier.model


def main() -> None:
    data = corpus("banking77")
    names = LabelEncoder().fit([row.intent for row in data.gold])
    intents, gold = (names.transform([r.intent for r in rows]) for rows in (data.gold, data.test))
    lab = data.lab()
    encoded = lab.inputs.pool_features(), lab.inputs.features(data.test, guided=True)
    pool, tested = (each.meanings.astype(np.float32) for each in encoded)
    pool, tested = (normalize(vectors - pool.mean(0)) for vectors in (pool, tested))
    rows = []
    for seed in SEEDS:
        first = lab.cold_start(QUERY_SIZE, np.random.default_rng(seed), np.arange(len(pool)))
        for penalty in INVERSE_PENALTIES:
            accuracy = learn(pool, intents, np.array(first), penalty).score(tested, gold)
            rows.append({"C": penalty, "seed": seed, "intent_accuracy": accuracy})
    publish("small_text", rows)


if __name__ == "__main__":
    main()
