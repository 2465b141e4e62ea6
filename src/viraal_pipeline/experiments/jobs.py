"""The three pure functions that trials are made of. Each gives the bytes of one cache entry."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import code_digest, digest
from viraal_pipeline.basics.progress import Report
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import guess
from viraal_pipeline.models.network import Network, choose_device
from viraal_pipeline.models.packing import pack, unpack
from viraal_pipeline.models.weights import describe, rebuild, weights_of
from viraal_pipeline.querying.own_code import OwnCode, own_code
from viraal_pipeline.querying.query import query
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.schedules import Training

_LEARNING_CODE = ("learning/**/*.py", "models/*.py", "training/*.py", "corpus/bio.py")
_TRAINING_CODE = (*_LEARNING_CODE, "experiments/jobs.py")
_version_of = cache(version)
_code_as_imported = cache(own_code)  # a worker imports a module once, however long it lives


def code_version() -> str:
    return code_digest(*_TRAINING_CODE) + code_digest("querying/*.py")


@dataclass(frozen=True)
class Bench:
    """What a worker is sent once, for all its jobs. It holds no text and no label."""

    pool: Features | None
    held_out: Features | None  # the validation set when training, the test set when scoring
    device: str
    checkpoint_seconds: float
    code: str = field(default_factory=code_version)


class Job(ABC):
    model_key: str  # the trained model that `run` is handed, if any
    cost = 1.0  # in proportion to its time, for the order of jobs and the time left

    @cached_property
    def key(self) -> str:
        libraries = _version_of("torch"), _version_of("transformers")
        return digest(type(self).__name__, libraries, self.identity())

    @abstractmethod
    def identity(self) -> Any:
        """All that the result depends on."""

    @abstractmethod
    def run(self, bench: Bench, model: bytes, checkpoint: Path, report: Report) -> bytes: ...


@dataclass
class Train(Job):
    training: Training
    data_key: str
    cost: float = 1.0
    model_key = ""

    def identity(self) -> Any:
        training = self.training
        labels = [
            [(example.index, example.intent, example.tags) for example in examples]
            for examples in (training.examples, training.validation)
        ]
        settings = training.recipe.model_dump(exclude={"vectors"})  # in data_key, by content
        code = code_digest(*_TRAINING_CODE)
        return code, self.data_key, settings, training.loss, training.seed, labels

    def run(self, bench: Bench, model: bytes, checkpoint: Path, report: Report) -> bytes:
        assert bench.pool is not None
        trainer = Trainer(self.training, bench.pool, choose_device(bench.device), bench.held_out)
        network, history = trainer.run(report, checkpoint, bench.checkpoint_seconds)
        return pack({"network": describe(network), **asdict(history)}, weights_of(network))


@dataclass
class Query(Job):
    model_key: str
    candidates: np.ndarray
    labelled: np.ndarray
    strategy: str
    size: int
    seed: tuple[int, ...]
    own_code: OwnCode  # as the driver finds it

    def identity(self) -> Any:
        rows = self.candidates.tolist(), self.labelled.tolist()
        code = code_version(), asdict(self.own_code)
        return code, self.model_key, rows, self.strategy, self.size, self.seed

    def run(self, bench: Bench, model: bytes, checkpoint: Path, report: Report) -> bytes:
        assert bench.pool is not None
        if _code_as_imported(self.strategy).sources != self.own_code.sources:
            raise InputError(f"the worker has another version of {self.strategy} than the driver")
        network, rng = unpack_network(model, bench.device), np.random.default_rng(self.seed)
        rows = self.candidates, self.labelled
        return pack(query(network, bench.pool, *rows, self.strategy, self.size, rng))


@dataclass
class Predict(Job):
    model_key: str
    data_key: str

    def identity(self) -> Any:
        return code_digest(*_TRAINING_CODE), self.model_key, self.data_key

    def run(self, bench: Bench, model: bytes, checkpoint: Path, report: Report) -> bytes:
        assert bench.held_out is not None
        guesses = guess(unpack_network(model, bench.device), bench.held_out)
        return pack([asdict(each) for each in guesses])


def unpack_network(model: bytes, device: str) -> Network:
    info, weights = unpack(model)
    return rebuild(info["network"], weights, choose_device(device))
