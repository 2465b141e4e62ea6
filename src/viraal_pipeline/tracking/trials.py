"""A child run for each trial, which grows as its models are trained and then scored.

A trial that an earlier run logged is carried on where it is, so none is there twice.
"""

from collections import defaultdict
from dataclasses import dataclass, fields

import pandas as pd

from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.evaluation.summary import SCORES
from viraal_pipeline.experiments.news import TrainedModel
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.tracking.store import search_runs
from viraal_pipeline.tracking.tracker import Tracker, arm_name

_TRIAL, _MODELS, _SCORED = "viraal.trial", "viraal.models", "viraal.scored"
_LOGGED = [*SCORES, "n_intents_met"]
_ARM = ["corpus", "corpus_hash", "recipe", "task", "loss", "strategy", "initial", "seed"]


@dataclass
class _Child:
    id: str
    models: list[str]  # the start of each one's key, by round
    n_scored: int


class TrialRuns:
    def __init__(self, tracker: Tracker, trials: pd.DataFrame, model: ModelSettings) -> None:
        self._tracker, self._client, self._model = tracker, tracker.client, model
        self._trials = trials.set_index("trial").to_dict("index")
        self._told: dict[int, dict[int, TrainedModel]] = defaultdict(dict)
        self._of_trial: dict[int, _Child] = {}
        self._logged: dict[str, list[_Child]] = defaultdict(list)
        # One that is still running is another process's.
        for run in search_runs(self._client, [tracker.experiment], "status != 'RUNNING'"):
            if _TRIAL in (tags := run.data.tags):
                done = tags.get(_MODELS, "").split(), int(tags.get(_SCORED, 0))
                self._logged[tags[_TRIAL]].append(_Child(run.info.run_id, *done))

    def log_model(self, model: TrainedModel) -> None:
        told, trial = self._told[model.trial], self._trials[model.trial]
        told[model.round] = model
        models = [told[round_] for round_ in range(len(told)) if round_ in told]
        if len(models) < len(told):  # it has overtaken an earlier round's
            return
        parameters = {name: trial[name] for name in (*_ARM, "initial_strategy")}
        parameters["features"] = model.features
        parameters["quick_size"] = trial.get("quick_size") or None
        parameters["model"] = self._model.recipe(trial["recipe"]).model_dump()
        keys = [each.model_key[:8] for each in models]  # a tag's length is limited
        child = self._child(model.trial, digest(parameters), keys)
        if not (new := models[len(child.models) :]):
            return
        points = [("train_seconds", each.train_seconds, each.n_labelled) for each in new]
        points += [
            (f"training_loss/{loss}_round_{each.round}", value, step)
            for each in new
            for loss, step, value in each.losses
        ]
        last = {name: getattr(new[-1], name) for name in ("round", "n_labelled", "model_key")}
        tags = {"last": last, _MODELS: " ".join(keys), **self._tracker.owner}
        self._tracker.log(points, None if child.models else parameters, tags, child.id)
        child.models = keys
        if new[-1].round == trial["rounds"]:
            self._client.set_terminated(child.id)
        else:
            self._client.update_run(child.id, "RUNNING")

    def log_scores(self, results: pd.DataFrame, losses: pd.DataFrame, failed: set[int]) -> None:
        """A trial that failed gets its scores from the run that completes it."""
        for number in failed & set(self._of_trial):
            if not self._of_trial[number].n_scored:
                self._client.set_terminated(self._of_trial[number].id, "FAILED")
        curves = dict(list(losses.groupby(["trial", "round"])[["loss", "step", "value"]]))
        for number, table in results[~results["trial"].isin(failed)].groupby("trial"):
            rows = table.sort_values("round").to_dict("records")
            for row in rows:  # an earlier run may have trained them, and MLflow missed it
                row["losses"] = curves.get((number, row["round"]), losses[:0]).to_numpy().tolist()
                self.log_model(TrainedModel(*(row[each.name] for each in fields(TrainedModel))))
            child = self._of_trial[number]
            if new := rows[child.n_scored :]:
                points = [(key, row.get(key), row["n_labelled"]) for row in new for key in _LOGGED]
                self._tracker.log(points, tags={_SCORED: len(rows)}, run=child.id)
                self._client.set_terminated(child.id)
                child.n_scored = len(rows)

    def _child(self, number: int, identity: str, keys: list[str]) -> _Child:
        """The run that has these models as far as it goes, or else a new one."""
        logged = self._logged[identity]
        child = next((c for c in logged if c.models[: len(keys)] == keys[: len(c.models)]), None)
        if child is None:
            trial = self._trials[number]
            # MLflow's list cuts a name short, so what tells trials apart comes first.
            name = f"s{trial['seed']} {arm_name(trial, ['loss', 'strategy', 'initial', 'task'])}"
            child = _Child(self._tracker.start_child(name, {_TRIAL: identity}), [], 0)
            logged.append(child)
        self._of_trial[number] = child
        return child
