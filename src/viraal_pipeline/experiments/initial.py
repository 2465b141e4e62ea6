"""The first labelled set of each size and seed, which every arm shares."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.experiments.annotator import Annotator
from viraal_pipeline.experiments.trial import INITIAL_SET

_INITIAL_STREAM = 10

ColdStart = Callable[[int, np.random.Generator, np.ndarray], list[int]]  # how many, and of which


def initial_sets(
    trials: pd.DataFrame, pool: list[Utterance], cold_start: ColdStart, annotator: Annotator
) -> pd.DataFrame:
    rows = []
    for first in trials.drop_duplicates(INITIAL_SET).to_dict("records"):
        candidates = annotator.can_label(pool, first["drawn_for"])
        rng = np.random.default_rng([first["seed"], _INITIAL_STREAM])
        size = first["n_initial"]
        # One order for each seed, so a larger random set holds the smaller ones.
        shuffled = [pool[index].id for index in rng.permutation(candidates)]
        if first["initial_strategy"] == "cover":
            ids = [pool[index].id for index in cold_start(size, rng, candidates)]
        elif first["initial_strategy"] == "stratified":
            ids = annotator.stratified(shuffled, size)
        else:
            ids = shuffled[:size]
        rows += [(*(first[column] for column in INITIAL_SET), id_) for id_ in ids]
    return pd.DataFrame(rows, columns=[*INITIAL_SET, "id"])
