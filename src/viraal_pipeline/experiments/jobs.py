"""The three pure functions that trials are made of. Each gives the bytes of one cache entry."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import code_digest, digest
from viraal_pipeline.basics.progress import Report
from viraal_pipeline.experiments.annotator import Answers, labels_of
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.recipes.base import Recipe
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.network import Network, choose_device
from viraal_pipeline.models.packing import pack, unpack
from viraal_pipeline.querying.own_code import OwnCode, own_code
from viraal_pipeline.training.schedule import Training

_TRAINING_CODE = (
    "learning/**/*.py",
    "models/*.py",
    "runtime/*.py",
    "training/*.py",
    "corpus/bio.py",
    "corpus/intents.py",
    "experiments/jobs.py",
)
_QUERYING_CODE = ("querying/**/*.py",)
_LIBRARIES = ("torch", "transformers", "numpy", "scipy", "scikit-learn")
_version_of = cache(version)
_code_as_imported = cache(own_code)  # a worker imports a module once, however long it lives


def code_version() -> str:
    return code_digest(*_TRAINING_CODE) + code_digest(*_QUERYING_CODE)


@dataclass(frozen=True)
class Bench:
    """What a worker is sent once, for all its jobs. It holds no text and no label."""

    recipe: Recipe
    pool: Features | None
    held_out: Features | None  # the validation set when training, the test set when scoring
    device: str
    checkpoint_seconds: float
    code: str = field(default_factory=code_version)

    def learner(self, features: Features | None, model: bytes = b"") -> Learner:
        assert features is not None
        network = unpack_network(self.recipe, model) if model else None
        return Learner(self.recipe, features, self.device, network=network)


class Job(ABC):
    model_key: str  # the trained model that `run` is handed, if any
    cost = 1.0  # in proportion to its time, for the order of jobs and the time left

    @cached_property
    def key(self) -> str:
        libraries = list(map(_version_of, _LIBRARIES))
        return digest(type(self).__name__, libraries, self.identity())

    @abstractmethod
    def identity(self) -> Any:
        """All that the result depends on."""

    @abstractmethod
    def run(self, bench: Bench, model: bytes, checkpoint: Path, report: Report) -> bytes: ...


@dataclass
class Train(Job):
    recipe: Recipe
    training: Training
    data_key: str
    cost: float = 1.0
    model_key = ""

    def identity(self) -> Any:
        training = self.training
        names = sorted(training.names)  # their features follow from the reader, in the data's key
        labels = labels_of(training.examples), labels_of(training.validation), names
        code = code_digest(*_TRAINING_CODE)
        return code, self.data_key, self.recipe.identity(), training.loss, training.seed, labels

    def run(self, bench: Bench, model: bytes, checkpoint: Path, report: Report) -> bytes:
        learner, training = bench.learner(bench.pool), self.training
        learner.teach(training.examples)
        learner.describe(training.names, unmet=False)
        validation, seconds = (training.validation, bench.held_out), bench.checkpoint_seconds
        history = learner.train(
            training.loss, training.seed, validation, report, checkpoint, seconds
        )
        assert learner.network
        info = {"network": self.recipe.describe(learner.network), **asdict(history)}
        return pack(info, learner.network.weights())


@dataclass
class Query(Job):
    """A round's picks: by the full network at once, or by the quick learner a few at a time."""

    model_key: str
    candidates: np.ndarray
    labelled: tuple[Example, ...]
    names: Mapping[str, Features]
    strategy: str
    size: int
    seed: tuple[int, ...]
    own_code: OwnCode  # as the driver finds it
    quick_size: int = 0
    answers: Answers | None = None  # for the quick learner, which sees only those that it asks for

    def identity(self) -> Any:
        rows = self.candidates.tolist(), labels_of(self.labelled), sorted(self.names)
        code = code_version(), asdict(self.own_code)
        quick = self.answers and (self.quick_size, self.answers.key)
        return code, self.model_key, rows, self.strategy, self.size, self.seed, quick

    def run(self, bench: Bench, model: bytes, checkpoint: Path, report: Report) -> bytes:
        if _code_as_imported(self.strategy).sources != self.own_code.sources:
            raise InputError(f"the worker has another version of {self.strategy} than the driver")
        learner, rng = bench.learner(bench.pool), np.random.default_rng(self.seed)
        learner.teach(self.labelled)
        learner.describe(self.names, unmet=False)
        learner.adopt(unpack_network(bench.recipe, model))
        if not self.answers:
            return pack(learner.query(self.size, self.strategy, rng, self.candidates))
        picked: list[int] = []
        for n_left in range(min(self.size, len(self.candidates)), 0, -self.quick_size):
            k = min(n_left, self.quick_size)
            asked = learner.query(k, self.strategy, rng, self.candidates, quick=True)
            learner.teach(self.answers.examples[position] for position in asked)
            picked += asked
            report(len(picked) / self.size)
        return pack(picked)


@dataclass
class Predict(Job):
    model_key: str
    data_key: str

    def identity(self) -> Any:
        return code_digest(*_TRAINING_CODE), self.model_key, self.data_key

    def run(self, bench: Bench, model: bytes, checkpoint: Path, report: Report) -> bytes:
        guesses = bench.learner(bench.held_out, model).guess()
        return pack([asdict(each) for each in guesses])


def unpack_network(recipe: Recipe, model: bytes) -> Network:
    info, weights = unpack(model)
    return recipe.rebuild(info["network"], weights, choose_device("cpu"))
