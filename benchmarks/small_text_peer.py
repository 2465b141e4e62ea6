"""small-text with breaking ties, over a logistic regression on sentence embeddings, on Banking77.

It gets the pool, the budget, the rounds and the first sets of our own grid, which must have run.
"""

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import LabelEncoder, normalize
from small_text import (
    BreakingTies,
    PoolBasedActiveLearner,
    SklearnClassifierFactory,
    SklearnDataset,
)

from benchmarks.common import mirrored, newest, publish
from benchmarks.grids import WORKSPACE
from viraal_pipeline import read_corpus
from viraal_pipeline.corpus.splits import CorpusSettings, Splits, prepare
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.languages import ENGLISH

CORPUS = "banking77"
FEATURES = WORKSPACE / CORPUS / "data/04_feature/cache/features"
ENCODERS = (ENGLISH, "sentence-transformers/all-MiniLM-L6-v2")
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
    raw = Splits(read_corpus(mirrored(CORPUS, "train")), [], read_corpus(mirrored(CORPUS, "test")))
    corpus, _ = prepare(raw, CorpusSettings())
    train, test = corpus.train, corpus.test
    names = LabelEncoder().fit([row.intent for row in train])
    intents, gold = (names.transform([row.intent for row in rows]) for rows in (train, test))
    first_sets = pd.read_csv(
        newest(WORKSPACE / CORPUS, "05_model_input/initial_sets.csv"), dtype=str
    )
    position = {row.id: index for index, row in enumerate(train)}
    rows = []
    for name in ENCODERS:
        inputs = FeatureCache(Encoder(name, torch.device("cpu")), train, FEATURES)
        encoded = inputs.pool_features(), inputs.features(test)
        pool, tested = (each.sentences.astype(np.float32) for each in encoded)
        # Centred first: e5's vectors all point nearly one way, which cripples a linear model.
        pool, tested = (normalize(vectors - pool.mean(0)) for vectors in (pool, tested))
        for seed, ids in first_sets.groupby("seed")["id"]:
            first = ids.map(position).to_numpy()
            for penalty in INVERSE_PENALTIES:
                accuracy = learn(pool, intents, first, penalty).score(tested, gold)
                rows.append(
                    {"encoder": name, "C": penalty, "seed": seed, "intent_accuracy": accuracy}
                )
    publish("small_text", rows)


if __name__ == "__main__":
    main()
