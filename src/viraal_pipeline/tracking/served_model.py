"""The code of a logged MLflow model. A copy is stored with each, so it uses public names only."""

from pathlib import Path
from threading import Lock
from typing import Any

from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel
from pydantic import BaseModel

from viraal_pipeline import load_model


class Slot(BaseModel):
    start: int
    end: int
    label: str
    value: str
    canonical: str | None = None


class Ranked(BaseModel):
    intent: str
    confidence: float


class Answer(BaseModel):
    id: str
    text: str
    intent: str | None = None
    intents: list[str]
    slots: list[Slot] | None = None
    confidence: float
    in_scope: float
    ranking: list[Ranked] | None = None


class ServedModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self._model = load_model(Path(__file__).with_name("model"))
        self._model.predict(["0"])  # loads the encoder, so that /ping means ready
        self._turn = Lock()  # each request has a thread, and one alone already uses every core

    # MLflow reads the signature from these hints. The answers stay plain dictionaries.
    def predict(self, context: Any, model_input: list[str], params: Any = None) -> list[Answer]:
        try:
            with self._turn:
                answers: list[Any] = self._model.predict(model_input, **(params or {}))
        except ValueError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return answers


set_model(ServedModel())
