"""Strategies by name. Nothing is imported until one is used, so checking a name needs no torch."""

import pkgutil
from typing import Annotated

from pydantic import AfterValidator

from viraal_pipeline.parameters import did_you_mean
from viraal_pipeline.querying import QueryStrategy

DEFAULT = "joint_badge"
STRATEGIES = {
    "random": "viraal_pipeline.querying.uniform:uniform",
    "entropy": "viraal_pipeline.querying.entropy:entropy",
    "joint_badge": "viraal_pipeline.querying.joint_badge:joint_badge",
}


def load_strategy(name: str) -> QueryStrategy:
    strategy: QueryStrategy = pkgutil.resolve_name(STRATEGIES[name])
    return strategy


def _checked(name: str) -> str:
    if name == "default":
        return DEFAULT
    if name not in STRATEGIES:
        known = [*STRATEGIES, "default"]
        raise ValueError(f"unknown strategy {name!r}; {did_you_mean(name, known)}")
    return name


StrategyName = Annotated[str, AfterValidator(_checked)]
