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


def files_as_typed(parameters: dict[str, Any], folders: Iterable[Path]) -> dict[str, Any]:
    """`folders` are the environments that were merged, the one that counts most first."""
    if not any(_is_converted(select(parameters, key)) for key in _KEYS):
        return parameters
    patterns = ("**/parameters*.y*ml", "parameters*/**/*.y*ml")
    for file in (file for folder in folders for each in patterns for file in folder.glob(each)):
        with suppress(yaml.YAMLError):
            texts = yaml.load(file.read_bytes(), yaml.BaseLoader)
            _restored(parameters, {key: select(texts, key) for key in _KEYS})
    return parameters


def _restored(parameters: dict[str, Any], texts: dict[str, Any]) -> dict[str, Any]:
    for key in _KEYS:
        value, text = select(parameters, key), texts.get(key)
        if _is_converted(value) and isinstance(text, str):
            parsed = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))
            if repr(parsed) == repr({"value": value}):  # else a later source has replaced it
                group, _, option = key.rpartition(".")
                select(parameters, group)[option] = text
    return parameters


def _is_converted(value: Any) -> bool:
    return isinstance(value, int | float)


def select(values: Any, key: str) -> Any:
    for step in key.split("."):
        values = values.get(step) if isinstance(values, dict) else None
    return values
