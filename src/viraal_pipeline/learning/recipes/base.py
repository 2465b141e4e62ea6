"""All that the rest of VirAAL may ask of a recipe."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.parameters import Parameters
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.encoder import Encoder, Guide, SavedEncoder
from viraal_pipeline.models.features import Features, Reader
from viraal_pipeline.models.labels import Example, LabelSet, Loss
from viraal_pipeline.models.languages import AUTO, ENGLISH, ENGLISH_GUIDE, NONE, encoder_for
from viraal_pipeline.models.network import Network, choose_device
from viraal_pipeline.models.packing import Arrays
from viraal_pipeline.training.schedule import Schedule, Training

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    """What a recipe's reader may be made from."""

    encoder: str
    device: str = "auto"
    threads: int | None = None
    downloads: Path = Path("data/01_raw/public")
    guide: str = AUTO
    chosen: str | None = None  # the encoder that a project has settled on

    def encoder_for(self, pool: Sequence[Utterance]) -> Encoder:
        name = self.chosen or encoder_for(self.encoder, pool)
        return Encoder(name, choose_device(self.device), self.threads)

    def guide_for(self, encoder: Encoder) -> Guide | None:
        """Whoever names an encoder may be offline, so nothing more is fetched unasked."""
        if self.guide != AUTO:
            return None if self.guide == NONE else Guide(self.guide, encoder.device, self.threads)
        if (self.encoder, encoder.name) != (AUTO, ENGLISH):
            return None
        try:
            return Guide(ENGLISH_GUIDE, encoder.device, self.threads)
        except InputError:
            logger.warning(
                "Going on without the guide %s, which cannot be downloaded; intents will need "
                "more labels. Set model.guide to a folder that holds it, or to none.",
                ENGLISH_GUIDE,
            )
            return None


class Recipe(Parameters, ABC):
    """Its fields are its settings, under `model.NAME`, and each has a default."""

    name: ClassVar[str]  # as in RECIPES; saved models are opened by it
    network_class: ClassVar[type[Network]]
    uses_validation: ClassVar[bool] = False  # whether it spends labels on choosing its weights
    holds_words: ClassVar[bool] = False  # whether its saved model gives away the pool's words

    multi_intent: bool = False  # from `model.multi_intent`

    def reader(self, pool: Sequence[Utterance], sources: Sources) -> Reader:
        """What turns texts into the network's inputs."""
        encoder = sources.encoder_for(pool)
        encoder.guide = sources.guide_for(encoder)
        return encoder

    def labels(self, examples: Iterable[Example]) -> LabelSet:
        return LabelSet.of(examples, self.multi_intent)

    @classmethod
    def load_reader(cls, folder: Path, device: torch.device) -> Reader:
        """From what the reader saved, and nothing else."""
        return SavedEncoder(folder, device)

    @abstractmethod
    def schedule(self, training: Training, pool: Features) -> Schedule: ...

    def cost(self, loss: Loss, n_labelled: int, n_pool: int) -> float:
        """In proportion to a training's time. It plans jobs and cores, and changes no result."""
        return n_pool if loss == "vat" else n_labelled

    def identity(self) -> dict[str, Any]:
        """The settings that decide a result, beside the reader's fingerprint."""
        return {self.name: self.model_dump()}

    @classmethod
    def describe(cls, network: Network) -> dict[str, Any]:
        return {"kind": cls.name, "sizes": network.sizes, **asdict(network.labels)}

    @classmethod
    def rebuild(cls, description: dict[str, Any], weights: Arrays, device: torch.device) -> Network:
        names = tuple(description["intents"]), tuple(description["tags"])
        labels = LabelSet(*names, description.get("multi_intent", False))
        network = cls.network_class(labels, **description["sizes"])
        try:
            network.set_weights(weights)
        except RuntimeError as error:  # whose message lists every tensor
            raise ValueError("its weights are not those of the network it describes") from error
        return network.to(device)
