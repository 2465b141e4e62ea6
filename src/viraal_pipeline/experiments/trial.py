"""One arm on one seed, and how far it has come."""

from dataclasses import dataclass, field, fields

import pandas as pd

from viraal_pipeline.models.labels import Loss, Task

INITIAL_SET = ["drawn_for", "initial", "seed"]  # trials that agree in these share one


@dataclass
class Trial:
    trial: int
    task: Task
    loss: Loss
    strategy: str
    initial: str
    seed: int
    query_size: int
    rounds: int
    n_pool: int
    batches: list[list[str]] = field(default_factory=list)  # the ids labelled in round 0, 1, ...
    budgets: tuple[int, ...] = ()  # the labels after round 1, 2, ..., if not by `query_size`
    quick_size: int = 0  # 0: the full network picks each round's texts at once

    def next_size(self) -> int:
        done = len(self.batches) - 1
        return self.budgets[done] - len(self.labelled(done)) if self.budgets else self.query_size

    def labelled(self, round_: int) -> list[str]:
        return [id_ for batch in self.batches[: round_ + 1] for id_ in batch]


def load_trials(
    table: pd.DataFrame, initial_sets: pd.DataFrame, queried: pd.DataFrame | None = None
) -> list[Trial]:
    first = {key: list(ids) for key, ids in initial_sets.groupby(INITIAL_SET)["id"]}
    columns = [each.name for each in fields(Trial) if each.name != "batches"]
    budgets = [tuple(map(int, each.split())) for each in table["budgets"].fillna("")]
    table = table.assign(budgets=budgets)
    trials = {
        row["trial"]: Trial(**row, batches=[first[key]])
        for row, key in zip(
            table[columns].to_dict("records"),
            table[INITIAL_SET].itertuples(index=False),
            strict=True,
        )
    }
    if queried is not None:
        for (trial, _), ids in queried.groupby(["trial", "round"])["id"]:
            trials[trial].batches.append(list(ids))
    return list(trials.values())


def queried_table(trials: list[Trial]) -> pd.DataFrame:
    rows = [
        (trial.trial, round_, id_)
        for trial in trials
        for round_, batch in enumerate(trial.batches[1:], start=1)
        for id_ in batch
    ]
    return pd.DataFrame(rows, columns=["trial", "round", "id"])
