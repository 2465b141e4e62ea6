"""An experiment's parameters, and the table of trials that they stand for."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BeforeValidator, NonNegativeInt, PositiveInt

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.parameters import OneOrMore, Parameters, Share
from viraal_pipeline.evaluation.summary import NO_STRATEGY
from viraal_pipeline.learning.recipes import DEFAULT_RECIPE, RecipeName
from viraal_pipeline.models.labels import Loss, Task
from viraal_pipeline.querying.registry import StrategyName


def _size(value: Any) -> str:
    is_number = isinstance(value, int | float) and math.isfinite(value)
    if value == "all" or (is_number and 0 < value < 1):
        return str(value)
    if is_number and value >= 2 and value == int(value):
        return str(int(value))
    raise ValueError(
        f"a size is a share above 0 and below 1, a count from 2, or all, not {value!r}"
    )


Size = Annotated[str, BeforeValidator(_size)]


class Targets(Parameters):
    """The scores at which label savings are measured."""

    intent_accuracy: Share | None = None
    intent_macro_f1: Share | None = None
    intent_f1: Share | None = None
    slot_f1: Share | None = None
    slot_token_f1: Share | None = None
    frame_accuracy: Share | None = None


class Experiment(Parameters):
    recipe: RecipeName = DEFAULT_RECIPE
    tasks: OneOrMore[Task] = ("joint",)
    losses: OneOrMore[Loss] = ("ce", "vat")
    strategies: OneOrMore[StrategyName] = ("random", "entropy")
    initial: OneOrMore[Size] = ("0.01",)
    regimes: OneOrMore[Size] | None = None
    initial_strategy: Literal["random", "cover", "stratified"] = "random"
    rounds: NonNegativeInt = 3
    query_size: PositiveInt | None = None
    budgets: OneOrMore[Size] | None = None
    quick_size: PositiveInt | None = None
    n_seeds: PositiveInt = 3
    first_seed: NonNegativeInt = 0
    all_labels_line: bool = False
    save_model: bool = True
    targets: Targets = Targets()


def count_of(size: str, n_pool: int, parameter: str = "initial") -> int:
    if size == "all":
        return n_pool
    count = round(float(size) * n_pool) if float(size) < 1 else int(size)
    if not 0 < count <= n_pool:
        raise InputError(
            f"experiment.{parameter}: a regime of {size} is {count} labels, "
            f"but it must be from 1 to the pool's {n_pool}"
        )
    return count


def _budgets(experiment: Experiment, n_initial: int, n_pool: int) -> list[int]:
    counts = {count_of(size, n_pool, "budgets") for size in experiment.budgets or ()}
    if counts and max(counts) <= n_initial:
        raise InputError(f"experiment.budgets: none is above the initial set's {n_initial} labels")
    return sorted(count for count in counts if count > n_initial)


def trial_table(
    experiment: Experiment, n_labelled: Mapping[str, int], querying: bool
) -> pd.DataFrame:
    """A row for each arm, size and seed. The last arm asked for comes last."""
    parameter = "regimes" if experiment.regimes and not querying else "initial"
    sizes = getattr(experiment, parameter)
    strategies = dict.fromkeys(experiment.strategies) if querying else [NO_STRATEGY]
    arms = list(product(experiment.tasks, experiment.losses, strategies, sizes))
    if experiment.all_labels_line and not ("all" in sizes and "ce" in experiment.losses):
        arms = [(task, "ce", NO_STRATEGY, "all") for task in experiment.tasks] + arms
    seeds = range(experiment.first_seed, experiment.first_seed + experiment.n_seeds)
    rows = []
    for (task, loss, strategy, size), seed in product(arms, seeds):
        n_pool = n_labelled[task]
        n_initial = count_of(size, n_pool, parameter)
        query_size = experiment.query_size or n_initial
        rounds = min(experiment.rounds, math.ceil((n_pool - n_initial) / query_size))
        budgets = _budgets(experiment, n_initial, n_pool) if strategy != NO_STRATEGY else []
        if experiment.budgets:
            rounds = len(budgets)
        rows.append(
            {
                "name": f"{task} {loss} {strategy} {size} seed {seed}",
                "recipe": experiment.recipe,
                "task": task,
                "loss": loss,
                "strategy": strategy,
                "initial": size,
                "seed": seed,
                "initial_strategy": experiment.initial_strategy,
                "n_initial": n_initial,
                "query_size": query_size,
                "rounds": rounds if querying else 0,
                "budgets": " ".join(map(str, budgets)),
                "quick_size": experiment.quick_size or 0,
                "n_pool": n_pool,
                # Tasks share their initial sets, unless some rows lack this one's labels.
                "drawn_for": "joint" if n_pool == n_labelled["joint"] else task,
            }
        )
    return pd.DataFrame(rows).rename_axis("trial").reset_index()
