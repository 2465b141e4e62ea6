"""A trained model that reads text, and its folder of safetensors and JSON."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import safetensors.numpy

from viraal_pipeline.basics.errors import FromLaterRelease
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.corpus.given import asked_for, numbered
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.recipes import RECIPES, recipe_class
from viraal_pipeline.learning.recipes.base import Recipe
from viraal_pipeline.models.features import Reader
from viraal_pipeline.models.inference import Guess, guess
from viraal_pipeline.models.learnt import LEARNT, Learnt
from viraal_pipeline.models.network import Network, choose_device
from viraal_pipeline.models.versions import (
    DAMAGE,
    READER,
    WEIGHTS,
    Damaged,
    share_encoder,
    write_header,
)
from viraal_pipeline.runtime.answers import UNREAD, answer
from viraal_pipeline.runtime.chances import Calibration
from viraal_pipeline.runtime.decision import Decision
from viraal_pipeline.runtime.values import Listed, Values
from viraal_pipeline.runtime.words import readable_words, without_halves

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
    values: Values = field(default_factory=Values)

    @classmethod
    def of(
        cls,
        recipe: Recipe | type[Recipe],
        network: Network,
        reader: Reader,
        about: Mapping[str, Any] | None = None,
        rows: Sequence[Utterance] = (),
        calibration: Calibration | None = None,
        values: Listed | None = None,
    ) -> Self:
        """A model to ship. `rows` are those whose labels the network learnt."""
        kind = recipe if isinstance(recipe, type) else type(recipe)
        learnt = Learnt.of(row.text for row in rows) if rows else None
        return cls(kind, network, reader, dict(about or {}), calibration, learnt, Values(values))

    def predict(
        self, texts: Iterable[str], threshold: float | None = None, top_k: int | None = None
    ) -> list[dict[str, Any]]:
        """One answer for each text, in the native format, with `confidence` and `in_scope`.

        Where `in_scope` is under `threshold`, the intent is `out_of_scope`. `top_k` adds a ranking.
        """
        return self.answer(numbered(texts, "predict"), threshold, top_k)

    def answer(
        self,
        utterances: Sequence[Utterance],
        threshold: float | None = None,
        top_k: int | None = None,
    ) -> list[dict[str, Any]]:
        """A text gets the same answer from any file, so a format's own tokens are dropped."""
        asked = asked_for(threshold, top_k)
        # One character for another, so that offsets hold for the caller's text too.
        utterances = [Utterance(each.id, without_halves(each.text)) for each in utterances]
        answers = []
        for row, best in zip(utterances, self.guess(utterances, top_k or 0), strict=True):
            spans = best.applied_to(row).slots
            slots = None if spans is None else [(s.start, s.end, s.label) for s in spans]
            decision = Decision(best.intent, best.confidence, best.in_scope, best.ranking)
            answers.append(answer(row.id, row.text, row.words, decision, slots, self.values, asked))
        return answers

    def guess(self, utterances: Sequence[Utterance], top_k: int = 0) -> list[Guess]:
        """A blank or overlong text gets no intent, no slots, and 0 for both chances."""
        unread = Guess(tags=[] if self.network.labels.tags else None, **UNREAD._asdict())
        guesses = [unread] * len(utterances)
        readable = [i for i, utterance in enumerate(utterances) if readable_words(utterance.text)]
        for first in range(0, len(readable), _TEXTS_AT_ONCE):
            positions = readable[first : first + _TEXTS_AT_ONCE]
            features = self.reader.encode([utterances[position] for position in positions])
            found = guess(self.network, features, None, top_k, self.calibration)
            for position, best in zip(positions, found, strict=True):
                guesses[position] = best
        return guesses

    def save(self, folder: str | Path) -> None:
        with atomic_path(Path(folder)) as draft:
            draft.mkdir()
            (draft / WEIGHTS).write_bytes(safetensors.numpy.save(self.network.weights()))
            self.reader.save(draft / READER)
            self.save_learnt(draft)
            write_header(draft, self.header())
            share_encoder(draft, Path(folder))

    def save_learnt(self, folder: Path) -> None:
        if self.learnt:
            self.learnt.shortened().save(folder / LEARNT)

    def header(self) -> dict[str, Any]:
        header = {
            "network": self.recipe.describe(self.network),
            "about": self.about | {"calibrated": self.calibration is not None},
        }
        if self.calibration:
            header["calibration"] = asdict(self.calibration)
        if self.values.listed:
            header["values"] = self.values.listed
        return header

    @classmethod
    def load(cls, folder: Path, header: dict[str, Any], device: str) -> Self:
        on = choose_device(device)
        try:
            if header["network"]["kind"] not in RECIPES:
                raise FromLaterRelease(folder)
            recipe = recipe_class(header["network"]["kind"])
            weights = safetensors.numpy.load_file(folder / WEIGHTS)
            network = recipe.rebuild(header["network"], weights, on)
            calibration = Calibration(**header["calibration"]) if "calibration" in header else None
            about, values = header["about"], Values(header.get("values"))
        except DAMAGE as error:  # format 1 has no checksum that would have shown it
            raise Damaged(folder, error) from error
        learnt, reader = Learnt.of_model(folder, header), recipe.load_reader(folder / READER, on)
        return cls(recipe, network, reader, about, calibration, learnt, values)
