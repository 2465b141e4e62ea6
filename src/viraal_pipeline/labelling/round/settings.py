"""The `labelling` and `discover` parameters. docs/configuration.md describes each."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from viraal_pipeline.basics.parameters import OneOrMore, Parameters
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import clean_name
from viraal_pipeline.labelling.exchange.sheets import file_name_of
from viraal_pipeline.querying.registry import DEFAULT, StrategyName

Format = Literal["xlsx", "csv", "label_studio"]
_MAX_ANNOTATORS = _MAX_GROUPS = 1000


def _annotators(value: Any) -> list[str]:
    if type(value) is int and 0 < value <= _MAX_ANNOTATORS:
        return [f"annotator {number}" for number in range(1, value + 1)]
    names = value if isinstance(value, list | tuple) else [] if value is None else [value]
    if not all(isinstance(name, str) and file_name_of(name) for name in names):
        raise ValueError(f"give names, or a count from 1 to {_MAX_ANNOTATORS}")
    if len(set(map(file_name_of, names))) < len(names):
        raise ValueError("two names differ only in case or punctuation, and would share a file")
    return [clean_name(name) for name in names]


class Labelling(Parameters):
    query_size: NonNegativeInt = 100
    format: Format = "xlsx"
    strategy: StrategyName = DEFAULT
    annotators: Annotated[tuple[str, ...], BeforeValidator(_annotators)] = ()
    held_out_share: Annotated[float, Field(ge=0, lt=1)] = 0.2
    agreement_share: Annotated[float, Field(ge=0, le=0.5)] = 0
    lease_minutes: PositiveFloat = 10
    train: bool = True
    train_on_held_out: bool = True
    out_of_scope: OneOrMore[str] = (OUT_OF_SCOPE,)
    target_precision: Annotated[float, Field(gt=0, le=1)] = 0.9
    give_up: bool = False
    left_label_studio: bool = False
    review_size: NonNegativeInt = 10
    candidates: PositiveInt = 20_000
    seed: NonNegativeInt = 0
    project: Annotated[str, Field(min_length=3, max_length=50)] | None = None  # as Label Studio's
    pool: ReadOptions = ReadOptions()
    labels: ReadOptions = ReadOptions()


class Discover(Parameters):
    n_groups: Annotated[int, Field(ge=1, le=_MAX_GROUPS)] | None = None
