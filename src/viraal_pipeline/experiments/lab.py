"""Trains, queries and predicts for many trials at once, through the cache."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, cached_property

import numpy as np
import pandas as pd
import torch

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.experiments import news
from viraal_pipeline.experiments.annotator import Annotator, Answers, count_names
from viraal_pipeline.experiments.cache import TrialCache
from viraal_pipeline.experiments.jobs import Bench, Predict, Query, Train, unpack_network
from viraal_pipeline.experiments.runner import Runner, training_device
from viraal_pipeline.experiments.trial import Trial
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.model import Model
from viraal_pipeline.learning.quick.names import name_texts
from viraal_pipeline.learning.recipes import ModelSettings, RecipeName
from viraal_pipeline.learning.recipes.base import Sources
from viraal_pipeline.models import provenance
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.labels import Example, Task
from viraal_pipeline.querying.own_code import own_code
from viraal_pipeline.training.schedule import Training

logger = logging.getLogger(__name__)

_VALIDATION_STREAM, _QUERY_STREAM = 11, 12


class Lab:
    """Knows the pool's text, and only those labels that it has been handed."""

    def __init__(
        self,
        pool: Sequence[Utterance],
        recipe: RecipeName,
        settings: ModelSettings,
        compute: Compute,
        workbench: Workbench,
        validation: Sequence[Utterance] = (),
    ) -> None:
        self._pool, self._recipe, self._compute = pool, settings.recipe(recipe), compute
        self._index = {utterance.id: index for index, utterance in enumerate(pool)}
        self._cache = TrialCache(workbench.cache)
        self._validation = validation if self._recipe.uses_validation else ()
        device = "cpu" if compute.scheduler else compute.device
        sources = Sources(
            settings.encoder, device, compute.threads, workbench.downloads, guide=settings.guide
        )
        reader = self._recipe.reader(pool, sources)
        self.inputs = FeatureCache(reader, pool, workbench.cache / "features")
        self._own_code, self._name = cache(own_code), cache(self._read_name)
        self.setup = digest(self.inputs.pool_key, self._recipe.identity())
        self._labels: dict[str, Utterance] = {}
        self.failures: dict[str, str] = {}  # by job key
        self._examples: dict[tuple[str, Task], Example] = {}

    @cached_property
    def _device(self) -> str:
        return training_device(self._compute)

    @cached_property
    def _data_key(self) -> str:
        return self._key(self._validation) + self.inputs.pool_key

    @cached_property
    def _untaught(self) -> Learner:
        return Learner(self._recipe, self.inputs.pool_features(), "cpu")

    def take_labels(self, labelled: Iterable[Utterance]) -> None:
        self._labels |= {utterance.id: utterance for utterance in labelled}

    def cold_start(self, k: int, rng: np.random.Generator, candidates: np.ndarray) -> list[int]:
        return self._untaught.query(k, seed=rng, candidates=candidates)

    def announce(self, trials: Sequence[Trial], annotator: Annotator) -> None:
        """Say how many trainings the grid holds, and how many of them are cached."""
        keys = set()
        unknown = 0
        answers = self._answers(trials, annotator)
        for trial in trials:
            for round_ in range(trial.rounds + 1):
                self.take_labels(annotator.label(trial.batches[round_]))
                job = self._training(trial, round_)
                keys.add(job.key)
                if round_ == trial.rounds:
                    break
                query = self._query(trial, job, answers[trial.task])
                if query.key not in self._cache:
                    unknown += trial.rounds - round_
                    break
                trial.batches.append(self._picked(query))
        total, cached = len(keys) + unknown, sum(key in self._cache for key in keys)
        reader = self.inputs.reader
        logger.info("Features: %s", reader.name)
        if reader.guide:
            logger.info("Guide: %s", reader.guide.name)
        logger.info("The grid holds %d trainings, of which %d are cached", total, cached)

    def train(self, trials: Sequence[Trial]) -> pd.DataFrame:
        """A row for each model of each trial, as far as it has labels."""
        jobs = self._trainings(trials)
        with self._runner() as runner:
            self._run_and_tell(runner, jobs, "Training")
        n_words = np.array([len(utterance.words) for utterance in self._pool])
        rows = []
        for trial, round_, job in jobs:
            error = self.failures.get(job.key)
            labelled = [self._index[id_] for id_ in trial.labelled(round_)]
            intents = [example.intent for example in job.training.examples]
            rows.append(
                {
                    "trial": trial.trial,
                    "round": round_,
                    "n_labelled": len(labelled),
                    "n_validation": len(job.training.validation),
                    "n_words": int(n_words[labelled].sum()),
                    "n_intents_met": count_names(intents),
                    "n_out_of_scope": intents.count(OUT_OF_SCOPE),
                    "train_seconds": None if error else self._cache.info(job.key)["seconds"],
                    "features": self.inputs.reader.name,
                    "setup": self.setup,
                    "model_key": job.key,
                    "error": error,
                }
            )
        return pd.DataFrame(rows)

    def query(self, trials: Sequence[Trial], annotator: Annotator) -> pd.DataFrame:
        """Train, query and label by turns. Gives `train`'s rows, and one for each failed query."""
        answers = self._answers(trials, annotator)
        failed = []
        with self._runner() as runner:
            for round_ in range(max(trial.rounds for trial in trials)):
                active = [t for t in trials if t.rounds > round_ == len(t.batches) - 1]
                models = [(trial, round_, self._training(trial, round_)) for trial in active]
                self._run_and_tell(runner, models, f"Training after round {round_}")
                queries = [
                    (trial, self._query(trial, model, answers[trial.task]))
                    for trial, _, model in models
                    if model.key not in self.failures
                ]
                runner.run((query for _, query in queries), f"Querying round {round_ + 1}")
                for trial, query in queries:
                    if error := self.failures.get(query.key):
                        failed.append({"trial": trial.trial, "round": round_, "error": error})
                    else:
                        trial.batches.append(self._picked(query))
                        self.take_labels(annotator.label(trial.batches[-1]))
        return pd.concat([self.train(trials), pd.DataFrame(failed)])

    def restore(self, model_keys: Iterable[str], trials: Sequence[Trial]) -> None:
        """Train again those of these trials' models that are gone from the cache."""
        if not (gone := {key for key in model_keys if key not in self._cache}):
            return
        jobs = {job.key: job for _, _, job in self._trainings(trials) if job.key in gone}
        if jobs.keys() != gone:
            raise InputError(
                "Trained models are gone from the cache, and another device or version made them: "
                "run again from `training` on"
            )
        with self._runner() as runner:
            runner.run(jobs.values(), "Training again what the cache lost")

    def models(self, trials: Sequence[Trial]) -> list[Model]:
        """The model of each of these trials, which are not the grid's."""
        jobs = [self._training(trial, 0) for trial in trials]
        with self._runner() as runner:
            runner.run(jobs, "Training on all labels")
        models = []
        for job in jobs:
            if error := self.failures.get(job.key):
                raise InputError(
                    f"The trials are scored and saved, but the model on all labels failed: {error}"
                    "\nRun again to retry it, or leave it out with "
                    "--params experiment.save_model=false"
                )
            network = unpack_network(self._recipe, self._cache.read(job.key))
            models.append(Model(type(self._recipe), network, self.inputs.reader, {}))
        return models

    def guess(self, model: Model, texts: Sequence[Utterance]) -> list[Guess]:
        features = self.inputs.features(texts)
        return Learner(self._recipe, features, "cpu", network=model.network).guess()

    def predict(
        self, model_keys: Sequence[str], texts: Sequence[Utterance]
    ) -> Iterator[list[Guess] | str]:
        """Each model's answers in turn, or why it gave none."""
        data_key = self._key(texts)
        jobs = [Predict(key, data_key) for key in model_keys]
        with self._runner(scored=texts) as runner:
            runner.run((job for job in jobs if job.model_key not in self.failures), "Scoring")
        for job in jobs:
            yield (
                self.failures.get(job.model_key)
                or self.failures.get(job.key)
                or [Guess(**each) for each in self._cache.info(job.key)]
            )

    def losses(self, model_key: str) -> list[tuple[str, int, float]]:
        return list(self._cache.info(model_key)["losses"])

    def _key(self, texts: Sequence[Utterance]) -> str:
        return digest(self.inputs.key(texts), torch.device(self._device).type)

    def _run_and_tell(
        self, runner: Runner, jobs: list[tuple[Trial, int, Train]], title: str
    ) -> None:
        def tell(key: str) -> None:
            info = self._cache.info(key)
            about = key, self.inputs.reader.name, info["seconds"], info["losses"]
            for trial, round_, job in jobs:
                if job.key == key:
                    n_labelled = len(trial.labelled(round_))
                    news.tell(news.TrainedModel(trial.trial, round_, n_labelled, *about))

        runner.run((job for _, _, job in jobs), title, tell)

    def _trainings(self, trials: Sequence[Trial]) -> list[tuple[Trial, int, Train]]:
        return [(t, r, self._training(t, r)) for t in trials for r in range(len(t.batches))]

    def _training(self, trial: Trial, round_: int) -> Train:
        ids = sorted(trial.labelled(round_), key=self._index.__getitem__)
        examples = tuple(filter(None, (self._example(id_, trial.task) for id_ in ids)))
        n_validation = round(len(self._validation) * len(ids) / trial.n_pool)
        rng = np.random.default_rng([trial.seed, _VALIDATION_STREAM])
        chosen = sorted(rng.permutation(len(self._validation))[:n_validation].tolist())
        validation = tuple(
            filter(None, (Example.of(i, self._validation[i], trial.task) for i in chosen))
        )
        training = Training(trial.loss, trial.seed, examples, validation, self._names(examples))
        cost = self._recipe.cost(trial.loss, len(ids), len(self._pool))
        return Train(self._recipe, training, self._data_key, cost)

    def _example(self, id_: str, task: Task) -> Example:
        # Shared between trials, or a large grid would hold millions.
        if (id_, task) not in self._examples:
            self._examples[id_, task] = Example.of(self._index[id_], self._labels[id_], task)
        return self._examples[id_, task]

    def _names(self, examples: Iterable[Example]) -> dict[str, Features]:
        read = {name: self._name(name) for name in self._recipe.labels(examples).intents}
        return {name: features for name, features in read.items() if features}

    def _read_name(self, name: str) -> Features | None:
        """Alone, or its last digits would depend on intents that no label has yet."""
        texts = name_texts({name: None})
        return self.inputs.features(texts, guided=True) if texts else None

    def _answers(self, trials: Sequence[Trial], annotator: Annotator) -> dict[Task, Answers]:
        tasks = {trial.task for trial in trials if trial.rounds}
        return {task: annotator.answers(self._pool, task) for task in tasks}

    def _query(self, trial: Trial, model: Train, answers: Answers) -> Query:
        round_, labelled = len(trial.batches), model.training.examples
        unlabelled = np.setdiff1d(list(answers.examples), [each.index for each in labelled])
        # The learner uses a name only once a label has it.
        names = self._names(answers.examples.values() if trial.quick_size else labelled)
        return Query(
            model.key,
            unlabelled,
            labelled,
            names,
            trial.strategy,
            trial.next_size(),
            (trial.seed, _QUERY_STREAM, round_),
            self._own_code(trial.strategy),
            trial.quick_size,
            answers if trial.quick_size else None,
        )

    def _picked(self, query: Query) -> list[str]:
        return [self._pool[index].id for index in self._cache.info(query.key)]

    @contextmanager
    def _runner(self, scored: Sequence[Utterance] | None = None) -> Iterator[Runner]:
        held_out = self._validation if scored is None else scored

        def bench() -> Bench:
            return Bench(
                self._recipe,
                self.inputs.pool_features() if scored is None else None,
                self.inputs.features(held_out) if held_out else None,
                self._device,
                self._compute.checkpoint_seconds,
            )

        def record(keys: list[str]) -> None:
            for texts in filter(None, (self._pool, self._validation, held_out)):
                provenance.record(self._cache.results.parent, self.inputs.key(texts), texts, keys)

        with closing(Runner(self._cache, self._compute, bench, self.failures, record)) as runner:
            yield runner
