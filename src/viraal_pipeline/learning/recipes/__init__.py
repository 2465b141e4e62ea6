"""Recipes by name. Each is imported when it is used or set, so a name needs no torch."""

import pkgutil
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, create_model, model_serializer, model_validator

from viraal_pipeline.basics.parameters import Parameters, did_you_mean
from viraal_pipeline.models.languages import AUTO

if TYPE_CHECKING:
    from viraal_pipeline.learning.recipes.base import Recipe

DEFAULT_RECIPE = "fast"
RECIPES = {
    "fast": "viraal_pipeline.learning.recipes.fast:FastRecipe",
    "paper": "viraal_pipeline.learning.recipes.paper:PaperRecipe",
}


def _checked(name: str) -> str:
    if name not in RECIPES:
        raise ValueError(f"unknown recipe {name!r}; {did_you_mean(name, list(RECIPES))}")
    return name


RecipeName = Annotated[str, AfterValidator(_checked)]


def recipe_class(name: str) -> "type[Recipe]":
    return pkgutil.resolve_name(RECIPES[_checked(name)])


class ModelSettings(Parameters):
    """The encoders, and under each recipe's name its own settings."""

    model_config = ConfigDict(extra="allow")
    encoder: str = AUTO
    guide: str = AUTO
    multi_intent: bool = False

    @classmethod
    def known_keys(cls) -> list[str]:
        return [*cls.model_fields, *RECIPES]

    @model_validator(mode="after")
    def _make_recipes(self) -> Self:
        if given := self.model_extra:
            fields: dict[str, Any] = {name: recipe_class(name) for name in given}
            given |= dict(create_model("Recipes", **fields)(**given))
        return self

    def recipe(self, name: str = DEFAULT_RECIPE) -> "Recipe":
        recipe = getattr(self, name, None) or recipe_class(name)()
        return recipe.model_copy(update={"multi_intent": True}) if self.multi_intent else recipe

    def changes(self, name: str = DEFAULT_RECIPE) -> dict[str, Any]:
        """The settings that are not their defaults, but for the encoder."""
        own = self.recipe(name).model_dump(exclude_defaults=True) if hasattr(self, name) else {}
        shared = {key: getattr(self, key) for key in ("guide", "multi_intent")}
        defaults = type(self).model_fields
        return own | {key: value for key, value in shared.items() if value != defaults[key].default}

    def of(self, *names: str) -> dict[str, Any]:
        shared = {key: getattr(self, key) for key in type(self).model_fields}
        return shared | {name: self.recipe(name).model_dump(exclude={*shared}) for name in names}

    @model_serializer
    def _with_defaults(self) -> dict[str, Any]:
        return self.of(*RECIPES)
