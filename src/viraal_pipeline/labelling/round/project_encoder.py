"""A project's encoder: chosen once, so that its rounds' models can be compared."""

import json
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from viraal_pipeline.basics.errors import FromLaterRelease, InputError
from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.models.encoder_files import fingerprint_of, locate, on_this_machine
from viraal_pipeline.models.languages import AUTO, encoder_for
from viraal_pipeline.models.packing import read_info

if TYPE_CHECKING:
    from viraal_pipeline.models.features import Reader

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_RECORD = "encoder.json"


def project_reader(
    model: ModelSettings, desk: Desk, texts: Sequence[Utterance], compute: Compute
) -> "Reader":
    """The project's encoder, with its guide if it has one."""
    from viraal_pipeline.learning.recipes.base import Sources

    chosen = project_encoder(model.encoder, desk, texts)
    sources = Sources(
        model.encoder, compute.device, compute.threads, guide=model.guide, chosen=chosen
    )
    return model.recipe().reader(texts, sources)


def project_encoder(setting: str, desk: Desk, texts: Sequence[Utterance]) -> str:
    """The first time that `auto` is asked, it chooses from these texts and records its choice."""
    if name := _settled(setting, desk):
        return name
    name = encoder_for(setting, texts)
    logger.info("This project's encoder is %s, chosen for the language of its texts", name)
    locate(name)  # a choice that cannot be had binds nobody
    record = {"format_version": FORMAT_VERSION, "encoder": name}
    write_whole(desk.round_models / _RECORD, json.dumps(record, indent=2))
    return name


def is_same_encoder(setting: str, desk: Desk, round_number: int) -> bool:
    """Whether that round's model was trained on what the encoder's files now hold."""
    path, name = desk.round_model(round_number), _settled(setting, desk)
    if not name:
        return False
    folder = on_this_machine(name)
    return folder is None or read_info(path)["encoder"] == fingerprint_of(folder)


def _settled(setting: str, desk: Desk) -> str | None:
    path = desk.round_models / _RECORD
    if setting != AUTO:
        return setting
    if not path.exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        is_later, name = record["format_version"] > FORMAT_VERSION, str(record["encoder"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: is damaged; delete it to choose the encoder anew") from None
    if is_later:
        raise FromLaterRelease(path)
    return name
