"""The versions of a saved model: which is the newest, and whether it is whole. Needs no torch."""

import json
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from viraal_pipeline.basics.errors import FromLaterRelease, InputError
from viraal_pipeline.basics.hashing import file_checksum
from viraal_pipeline.models.encoder_files import missing_from
from viraal_pipeline.runtime.checksum import content_checksum

logger = logging.getLogger(__name__)

FORMAT_VERSION = 4
HEADER, WEIGHTS, READER = "model.json", "weights.safetensors", "encoder"
# What reading a file raises when it is not as it was written.
DAMAGE = (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, SafetensorError)
# Kedro lays versions out as NAME/TIMESTAMP/NAME. Hidden folders are unfinished saves.
_VERSIONS = "[0-9]*/[!.]*/"


class Damaged(InputError):
    def __init__(self, folder: Path, cause: object, last_whole: Path | None = None) -> None:
        advice = f". The last whole version is {last_whole}" if last_whole else ""
        super().__init__(
            f"{folder}: the model is damaged ({cause}); copy it again, or train it anew{advice}"
        )
        self.cause = cause


def newest_version(path: Path) -> Path:
    """Whole or not: an older one must never answer in its place."""
    for candidates in ([path], path.glob("[!.]*/")):
        if found := [folder for folder in candidates if _has_part_of_a_model(folder)]:
            return max(found)
    if found := list(path.glob(_VERSIONS)):
        return max(found)
    raise InputError(f"{path}: holds no saved model")


def write_header(folder: Path, header: dict[str, Any]) -> None:
    """Last of all, with a checksum of each file in the folder and one of its own content."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): file_checksum(path) for path in files}
    header = {"format_version": FORMAT_VERSION, **header, "files": checksums}
    sealed = header | {"checksum": content_checksum(header)}
    (folder / HEADER).write_text(json.dumps(sealed, indent=2), encoding="utf-8")


def share_encoder(draft: Path, version: Path) -> None:
    """Makes the encoder's files hard links to an earlier version's, where the disk has links.

    Damage to such a file reaches every version, and MLflow's copies. So does mending it.
    """
    unshared = {n: sum_ for n, sum_ in _checksums(draft).items() if Path(n).is_relative_to(READER)}
    for earlier in _versions_beside(version):
        for name, checksum in unshared.items() & _checksums(earlier).items():
            with suppress(OSError):  # gone, read-only or no links here: it keeps its own copy
                if (earlier / name).resolve() == earlier.resolve() / name:  # no symbolic link
                    _share(earlier / name, draft / name, checksum)
                    del unshared[name]


def checked_header(folder: Path) -> dict[str, Any]:
    """Refuses a damaged version, and names the last whole one beside it."""
    try:
        return _check(folder)
    except Damaged as damage:
        raise Damaged(folder, damage.cause, _last_whole_beside(folder)) from None


def has_whole_model(path: Path) -> bool:
    """Whether the newest version would load. Logs why one that is there would not."""
    try:
        _check(newest_version(path))
    except Damaged as damage:
        logger.warning("%s", damage.message)
        return False
    except FromLaterRelease:
        raise
    except InputError:
        return False
    return True


def _checksums(version: Path) -> dict[str, str]:
    with suppress(OSError, *DAMAGE):
        return dict(json.loads((version / HEADER).read_bytes())["files"])
    return {}


def _share(old: Path, new: Path, checksum: str) -> None:
    with old.open("rb+") as shared, new.open("rb") as whole:
        if file_checksum(old) != checksum:
            shutil.copyfileobj(whole, shared)
            shared.truncate()
    os.link(old, link := new.with_name(".link"))
    link.replace(new)


def _has_part_of_a_model(folder: Path) -> bool:
    return any((folder / part).exists() for part in (HEADER, WEIGHTS))


def _versions_beside(folder: Path) -> list[Path]:
    """The newest first. A folder that is no version has none."""
    versions = folder.parent.parent.glob(_VERSIONS) if folder.match(_VERSIONS) else ()
    return sorted(versions, reverse=True)


def _last_whole_beside(folder: Path) -> Path | None:
    for version in _versions_beside(folder):
        with suppress(InputError, OSError):
            _check(version)
            return version
    return None


def _check(folder: Path) -> dict[str, Any]:
    name = HEADER
    try:
        header: dict[str, Any] = json.loads((folder / HEADER).read_bytes())
        if header["format_version"] > FORMAT_VERSION:
            raise FromLaterRelease(folder)
        if header["format_version"] == 1 and "checksum" not in header:
            for name in _files_of_format_1(folder, header):
                _parse(folder / name)
            return header
        if header.pop("checksum") != content_checksum(header):
            raise ValueError
        for name, checksum in header["files"].items():
            if file_checksum(folder / name) != checksum:
                raise ValueError
    except FromLaterRelease:
        raise
    except DAMAGE as error:
        state = "is missing" if isinstance(error, FileNotFoundError) else "is not as it was saved"
        raise Damaged(folder, f"{name} {state}") from error
    return header


def _files_of_format_1(folder: Path, header: dict[str, Any]) -> list[str]:
    """It has no list of them and no checksums, so only a lost or unreadable file shows."""
    reader = folder / READER
    if header["network"]["kind"] == "paper":
        return [WEIGHTS, f"{READER}/words.json"]
    present = [f"{READER}/{path.name}" for path in reader.glob("[!.]*")]
    return [WEIGHTS, *present, *(f"{READER}/{name}" for name in missing_from(reader))]


def _parse(path: Path) -> None:
    if path.suffix == ".json":
        json.loads(path.read_bytes())
    elif path.suffix == ".safetensors":
        with safe_open(path, "numpy"):
            pass
