"""YAML makes `no` a truth value and `010` the number 8. Reading options get their texts back."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from viraal_pipeline.corpus.formats.rows import AS_TYPED

_GROUPS = ("corpus", "labelling.pool", "labelling.labels")
_KEYS = [f"{group}.{option}" for group in _GROUPS for option in AS_TYPED]


def params_as_typed(parameters: dict[str, Any], params: str) -> dict[str, Any]:
    """`params` is the text after `--params`."""
    pairs = (item.partition("=") for item in params.split(","))
    return _restored(parameters, {key.strip(): value.strip() for key, _, value in pairs})


def files_as_typed(parameters: dict[str, Any], files: Iterable[Path]) -> dict[str, Any]:
    """`files` are those that were merged, the one that counts most first."""
    for file in files if any(_is_converted(_at(parameters, key)) for key in _KEYS) else ():
        with suppress(yaml.YAMLError):
            texts = yaml.load(file.read_bytes(), yaml.BaseLoader)
            _restored(parameters, {key: _at(texts, key) for key in _KEYS})
    return parameters


def _restored(parameters: dict[str, Any], texts: dict[str, Any]) -> dict[str, Any]:
    for key in _KEYS:
        value, text = _at(parameters, key), texts.get(key)
        if _is_converted(value) and isinstance(text, str):
            parsed = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))
            if repr(parsed) == repr({"value": value}):  # else a later source has replaced it
                group, _, option = key.rpartition(".")
                _at(parameters, group)[option] = text
    return parameters


def _is_converted(value: Any) -> bool:
    return isinstance(value, int | float)


def _at(values: Any, key: str) -> Any:
    for step in key.split("."):
        values = values.get(step) if isinstance(values, dict) else None
    return values
