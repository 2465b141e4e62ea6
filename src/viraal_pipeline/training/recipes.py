"""The settings of the two recipes. docs/configuration.md describes each."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from viraal_pipeline.basics.parameters import Parameters
from viraal_pipeline.models.languages import AUTO

Loss = Literal["ce", "vat"]
RecipeName = Literal["fast", "paper"]
Share = Annotated[float, Field(ge=0, le=1)]


class FastRecipe(Parameters):
    steps: PositiveInt | None = None
    hidden_size: PositiveInt = 64
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.4
    learning_rate: PositiveFloat = 6e-3
    batch_size: PositiveInt = 16
    slot_weight: PositiveFloat = 3.0
    swap_probability: Share = 0.5
    adversarial_epsilon: NonNegativeFloat = 0.15
    vat_batch_size: PositiveInt = 16
    vat_start: Share = 0.15
    vat_epsilon: PositiveFloat = 0.15

    def n_steps(self, n_labelled: int) -> int:
        return self.steps or min(4000, max(200, round(30 * n_labelled**0.5)))


class PaperRecipe(Parameters):
    vectors: str | None = None
    epochs: PositiveInt = 64
    hidden_size: PositiveInt = 128
    tag_embedding_size: PositiveInt = 128
    learning_rate: PositiveFloat = 1e-3
    ce_batch_size: PositiveInt = 64
    vat_batch_size: PositiveInt = 64
    vat_epsilon: PositiveFloat = 5.0
    match_steps: bool = False


Recipe = FastRecipe | PaperRecipe


class ModelSettings(Parameters):
    encoder: str = AUTO
    fast: FastRecipe = FastRecipe()
    paper: PaperRecipe = PaperRecipe()

    def recipe(self, name: RecipeName) -> Recipe:
        return self.fast if name == "fast" else self.paper
