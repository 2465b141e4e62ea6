"""What the folder's `MLmodel` names, so that `mlflow models serve` takes it."""

from pathlib import Path
from typing import Any

import numpy as np
from mlflow.exceptions import MlflowException

from .model import Exported


class _Served:
    def __init__(self, model: Exported) -> None:
        self._model = model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """MLflow hands over a list, an array or a table of one column."""
        try:
            return self._model.predict(np.array(model_input, object).ravel(), **(params or {}))
        except ValueError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(path: str) -> _Served:
    return _Served(Exported.load(Path(path)))
