"""Strategies by name or import path. Ours are imported when used, so a name needs no torch."""

import inspect
import pkgutil
from typing import Annotated, cast

from pydantic import AfterValidator

from viraal_pipeline.basics.parameters import did_you_mean
from viraal_pipeline.querying import QueryStrategy

DEFAULT, RANDOM = "herding", "random"
STRATEGIES = {
    RANDOM: "viraal_pipeline.querying.uniform:uniform",
    "entropy": "viraal_pipeline.querying.entropy:entropy",
    "joint_badge": "viraal_pipeline.querying.joint_badge:joint_badge",
    "frame_confidence": "viraal_pipeline.querying.frame_confidence:frame_confidence",
    "margin": "viraal_pipeline.querying.margin:margin",
    "coreset": "viraal_pipeline.querying.coreset:coreset",
    "by_turns": "viraal_pipeline.querying.by_turns:by_turns",
    "herding": "viraal_pipeline.querying.herding:herding",
}


def load_strategy(name: str) -> QueryStrategy:
    found = pkgutil.resolve_name(STRATEGIES.get(name, name))
    return cast(QueryStrategy, found() if inspect.isclass(found) else found)


def checked_strategy(name: str) -> str:
    if name == "default":
        return DEFAULT
    if ":" in name:
        try:
            inspect.signature(load_strategy(name)).bind("chunks", "k", "rng")
        except Exception as error:  # the user's module may raise anything
            cause = f"{type(error).__name__}: {error}"
            raise ValueError(f"cannot use {name!r} as strategy(chunks, k, rng): {cause}") from None
    elif name not in STRATEGIES:
        advice = did_you_mean(name, [*STRATEGIES, "default"])
        raise ValueError(f"unknown strategy {name!r}; {advice} (one of your own is MODULE:NAME)")
    return name


StrategyName = Annotated[str, AfterValidator(checked_strategy)]
