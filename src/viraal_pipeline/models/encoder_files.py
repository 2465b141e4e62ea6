"""An encoder's files: in a folder, in Hugging Face's cache, or fetched into it."""

import json
from pathlib import Path

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import files_digest

ADVICE = (
    "Copy the encoder's files (config.json, model.safetensors and its tokenizer) into a folder, "
    "and point at it with --params model.encoder=FOLDER"
)
# All that an encoder needs, and nothing that could hold a pickle.
_PATTERNS = [
    "config.json",
    "model*.safetensors*",
    "tokenizer*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
]
_CONFIG, _WEIGHTS, _INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
# Settings come before vocabularies, so that a download cut short never looks whole.
_TOKENIZER = [
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
    "tokenizer.json",
    "vocab.txt",
    "vocab.json",
    "tokenizer.model",
    "spiece.model",
    "spm.model",
    "sentencepiece.model",
    "sentencepiece.bpe.model",
]


def files_of(folder: Path) -> list[Path]:
    patterns = [*_PATTERNS, *_weights(folder)]
    return sorted({path for pattern in patterns for path in folder.glob(pattern)})


def fingerprint_of(folder: Path) -> str:
    return files_digest(files_of(folder))


def missing_from(folder: Path) -> list[str]:
    missing = [name for name in (_CONFIG, *_weights(folder)) if not (folder / name).is_file()]
    if not any(any(folder.glob(name)) for name in ("tokenizer.json", "vocab.*", "*.model")):
        missing.append("tokenizer.json")
    return missing


def locate(name: str) -> Path:
    """The network is asked only for an encoder that is not on this machine yet."""
    folder = on_this_machine(name) or _download(name)
    if missing := missing_from(folder):
        raise InputError(
            f"The encoder {name} lacks some of its files ({', '.join(missing)}).\n{ADVICE}"
        )
    return folder


def on_this_machine(name: str) -> Path | None:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, _CONFIG)
    except ValueError:  # no name that Hugging Face could have
        return None
    if isinstance(config, str) and not missing_from(Path(config).parent):
        return Path(config).parent
    return None


def _weights(folder: Path) -> list[str]:
    if (folder / _WEIGHTS).is_file():
        return [_WEIGHTS]
    try:
        return sorted(set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values()))
    except (OSError, ValueError, KeyError):
        return [_WEIGHTS]


def _download(name: str) -> Path:
    """File by file, as transformers does: a mirror need not serve a list of them."""
    config = _fetch(name, _CONFIG, is_needed=True)
    assert config
    for file in _TOKENIZER:
        _fetch(name, file)
    if not _fetch(name, _WEIGHTS) and _fetch(name, _INDEX):
        for shard in _weights(config.parent):
            _fetch(name, shard, is_needed=True)
    return config.parent


def _fetch(name: str, file: str, is_needed: bool = False) -> Path | None:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:
        cause = error.__cause__ or error
        response = getattr(error, "response", None) or getattr(cause, "response", None)
        status = getattr(response, "status_code", None)
        if status in (403, 404) and not is_needed:  # some mirrors forbid what they do not have
            return None
        reason = f"HTTP {status}" if status else type(cause).__name__
        raise InputError(
            f"The encoder {name} is not a folder, and cannot be downloaded from "
            f"Hugging Face ({file}: {reason}).\n{ADVICE}"
        ) from error
