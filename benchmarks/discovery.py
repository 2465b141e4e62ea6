"""How well the groups match the intents, and how much of a rare intent a search finds."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from benchmarks import trials
from benchmarks.common import publish
from viraal_pipeline.learning.groups import find_groups
from viraal_pipeline.learning.quick.ridge import unit
from viraal_pipeline.learning.search import Index

RARE_SHARE, N_SHOWN, N_AT_ONCE = 0.003, 50, 10


def encoded(corpus: str, split: str) -> tuple[np.ndarray, list[str], np.ndarray]:
    data = trials.corpus(corpus)
    inputs = data.lab().inputs
    rows = data.test if split == "test" else data.gold
    features = inputs.features(rows, guided=True) if split == "test" else inputs.pool_features()
    return features.meanings, [row.text for row in rows], np.array([row.intent for row in rows])


def agreement(intents: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    table = contingency_matrix(intents, groups)
    return {
        "n_groups": table.shape[1],
        "nmi": normalized_mutual_info_score(intents, groups),
        "accuracy": table[linear_sum_assignment(-table)].sum() / len(intents),
        "purity": table.max(0).sum() / len(intents),
    }


def grouping(corpus: str) -> list[dict]:
    meanings, texts, intents = encoded(corpus, "test")
    rows, n_intents = [], len(set(intents))
    for seed in trials.SEEDS:
        plain = KMeans(n_intents, random_state=seed).fit_predict(unit(meanings.astype(np.float32)))
        found = {"k-means, told the count": plain}
        for method, count in {"ours, told the count": n_intents, "ours": None}.items():
            found[method] = np.zeros(len(texts), int)
            for number, group in enumerate(find_groups(meanings, texts, count, seed)):
                found[method][group.members] = number
        rows += [
            {"corpus": corpus, "method": method, "seed": seed, **agreement(intents, groups)}
            for method, groups in found.items()
        ]
    return rows


def hits(pool: np.ndarray, is_hit: np.ndarray, example: np.ndarray) -> dict[str, float]:
    index, right, wrong = Index(pool), [], []
    for _ in range(N_SHOWN // N_AT_ONCE):
        for position in index.nearest(example, N_AT_ONCE, right, wrong):
            (right if is_hit[position] else wrong).append(position)
    return {
        "n_in_pool": is_hit.sum(),
        "random": N_SHOWN * is_hit.mean(),
        "cosine": is_hit[np.argsort(-unit(pool) @ example)[:N_SHOWN]].sum(),
        "one_search": is_hit[index.nearest(example, N_SHOWN)].sum(),
        "marking_each_ten": len(right),
    }


def searching(corpus: str) -> list[dict]:
    """Each intent in turn is thinned. The example is one of its test texts; gold labels mark."""
    pool, _, intents = encoded(corpus, "train")
    examples, _, of_examples = encoded(corpus, "test")
    pool, rows = pool.astype(np.float32), []
    for seed in trials.SEEDS:
        rng, found = np.random.default_rng(seed), []
        for intent in np.unique(intents):
            others = np.flatnonzero(intents != intent)
            n_rare = round(len(others) * RARE_SHARE / (1 - RARE_SHARE))
            rare = rng.permutation(np.flatnonzero(intents == intent))[:n_rare]
            kept = np.sort(np.concatenate([others, rare]))
            example = rng.choice(examples[of_examples == intent]).astype(np.float32)
            found.append(hits(pool[kept], intents[kept] == intent, example))
        means = {name: np.mean([each[name] for each in found]) for name in found[0]}
        rows.append({"corpus": corpus, "seed": seed, **means})
    return rows


if __name__ == "__main__":
    publish("groups", grouping("banking77") + grouping("hwu64"))
    publish("search", searching("banking77"))
