"""The base of every typed group of parameters."""

import difflib
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from viraal_pipeline.basics.errors import InputError

T = TypeVar("T")


def _as_unique_list(value: Any) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple) else [value]
    return [item for i, item in enumerate(values) if item not in values[:i]]


# `--params` cannot carry a list, so one value stands for a list of one.
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_as_unique_list), Field(min_length=1)]
Share = Annotated[float, Field(ge=0, le=1)]


def did_you_mean(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def known_keys(cls) -> list[str]:
        return [key for key, field in cls.model_fields.items() if not field.exclude]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        known = cls.known_keys()
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                raise ValueError(f"unknown parameter {key!r}; {did_you_mean(str(key), known)}")
        return values

    @classmethod
    def parse(cls, values: Any, group: str = "") -> Self:
        """Validate the parameters found under `group`, naming each bad one in an InputError."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = []
            for problem in error.errors():
                keys = [key for key in (group, *problem["loc"]) if key and isinstance(key, str)]
                if problem["type"] == "value_error":
                    cause = str(problem["ctx"]["error"])
                elif problem["type"] == "too_short" and problem["input"]:
                    continue  # only short because its items were refused, each by name
                else:
                    cause = f"{problem['msg']}, not {problem['input']!r}"
                problems.append(f"{'.'.join(keys) or 'parameters'}: {cause}")
            raise InputError("\n".join(problems)) from None
