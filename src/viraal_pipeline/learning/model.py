"""A trained model that reads text, and its folder of safetensors and JSON."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import safetensors.numpy

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.corpus.utterance import MAX_TEXT_LENGTH, Utterance, without_halves
from viraal_pipeline.learning.recipes import RECIPES, recipe_class
from viraal_pipeline.learning.recipes.base import Recipe
from viraal_pipeline.models.calibration import Calibration
from viraal_pipeline.models.features import Reader
from viraal_pipeline.models.inference import Guess, guess
from viraal_pipeline.models.learnt import Learnt
from viraal_pipeline.models.network import Network, choose_device
from viraal_pipeline.models.versions import (
    DAMAGE,
    READER,
    WEIGHTS,
    Damaged,
    FromLaterRelease,
    checked_header,
    newest_version,
    share_encoder,
    write_header,
)

_LEARNT = "learnt.json"
_TEXTS_AT_ONCE = 4096


@dataclass(eq=False, repr=False)
class Model:
    """Only `predict` and `save` are public."""

    recipe: type[Recipe]
    network: Network
    reader: Reader
    about: dict[str, Any]
    calibration: Calibration | None = None
    learnt: Learnt | None = None

    def predict(self, texts: Iterable[str]) -> list[dict[str, Any]]:
        """One answer for each text, in the native format, with `confidence` and slot values."""
        return self.answer(numbered(texts, "predict"))

    def answer(self, utterances: Sequence[Utterance]) -> list[dict[str, Any]]:
        """A text gets the same answer from any file, so a format's own tokens are dropped."""
        # One character for another, so that offsets hold for the caller's text too.
        utterances = [Utterance(each.id, without_halves(each.text)) for each in utterances]
        answers = []
        for utterance, best in zip(utterances, self.guess(utterances), strict=True):
            text, spans = utterance.text, best.applied_to(utterance).slots
            slots = [{**asdict(span), "value": text[span.start : span.end]} for span in spans or ()]
            answers.append(
                {
                    "id": utterance.id,
                    "text": text,
                    "intent": best.intent,
                    "slots": None if spans is None else slots,
                    "confidence": best.confidence,
                }
            )
        return answers

    def guess(self, utterances: Sequence[Utterance]) -> list[Guess]:
        """A blank or overlong text gets no intent, no slots and a confidence of 0."""
        guesses = [Guess(None, [] if self.network.labels.tags else None, 0.0)] * len(utterances)
        readable = [
            position
            for position, utterance in enumerate(utterances)
            if len(utterance.text) <= MAX_TEXT_LENGTH and utterance.words
        ]
        for first in range(0, len(readable), _TEXTS_AT_ONCE):
            positions = readable[first : first + _TEXTS_AT_ONCE]
            features = self.reader.encode([utterances[position] for position in positions])
            for position, best in zip(positions, guess(self.network, features), strict=True):
                if self.calibration:
                    best = replace(best, confidence=float(self.calibration(best.confidence)))
                guesses[position] = best
        return guesses

    def save(self, folder: str | Path) -> None:
        header = {
            "network": self.recipe.describe(self.network),
            "about": self.about | {"calibrated": self.calibration is not None},
        }
        if self.calibration:
            header["calibration"] = asdict(self.calibration)
        with atomic_path(Path(folder)) as draft:
            draft.mkdir()
            (draft / WEIGHTS).write_bytes(safetensors.numpy.save(self.network.weights()))
            self.reader.save(draft / READER)
            if self.learnt:
                self.learnt.shortened().save(draft / _LEARNT)
            write_header(draft, header)
            share_encoder(draft, Path(folder))


def load_model(path: str | Path, device: str = "auto") -> Model:
    """Load one version of a model, or the newest in a versioned folder. Needs no network."""
    folder, on = newest_version(Path(path)), choose_device(device)
    header = checked_header(folder)
    try:
        if header["network"]["kind"] not in RECIPES:
            raise FromLaterRelease(folder)
        recipe = recipe_class(header["network"]["kind"])
        weights = safetensors.numpy.load_file(folder / WEIGHTS)
        network = recipe.rebuild(header["network"], weights, on)
        calibration = Calibration(**header["calibration"]) if "calibration" in header else None
        about = header["about"]
    except DAMAGE as error:  # format 1 has no checksum that would have shown it
        raise Damaged(folder, error) from error
    learnt = Learnt.load(folder / _LEARNT) if _LEARNT in header.get("files", ()) else None
    reader = recipe.load_reader(folder / READER, on)
    return Model(recipe, network, reader, about, calibration, learnt)


def numbered(texts: Iterable[str | Utterance], call: str) -> list[Utterance]:
    """With no labels or tokens. A row keeps its id."""
    if isinstance(texts, str):
        raise InputError(f"{call} takes a list of texts: use {call}([text])")
    # To loop over one of these gives its keys or its columns' names.
    is_table = isinstance(texts, Mapping) or hasattr(texts, "columns")
    if is_table or isinstance(texts, bytes) or not isinstance(texts, Iterable):
        hint = f': pass one column, as in {call}(table["text"])' if is_table else ""
        raise InputError(f"{call} takes a list of texts, not {type(texts).__name__}{hint}")
    utterances = []
    for number, text in enumerate(texts, start=1):
        if not isinstance(text, str | Utterance):
            kind = type(text).__name__
            raise InputError(f"{call} takes strings, but text {number} (from 1) is {kind}")
        id_, text = (text.id, text.text) if isinstance(text, Utterance) else (str(number), text)
        utterances.append(Utterance(id_, text))
    return utterances
