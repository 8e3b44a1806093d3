"""The script that MLflow runs to load a logged model, in place of a pickle."""

import os
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

import fer
from fer.inference.serving import as_response, is_served, requested_input
from fer.runtime.errors import FerError


class MediaModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        if plugins := context.artifacts.get("plugins"):
            os.environ["FER_PLUGINS"] = plugins
        self._predictor = fer.load(context.artifacts["model"])

    def predict(
        self,
        context: PythonModelContext,
        model_input: pd.DataFrame,
        params: dict[str, Any] | None = None,
    ) -> pd.DataFrame:
        options = {name: value for name, value in (params or {}).items() if value}
        try:
            inputs = [*map(requested_input, model_input.iloc[:, 0])]
            table = self._predictor.predict(inputs, **options)
        except FerError as error:
            if not is_served():
                raise
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return as_response(table) if is_served() else table


set_model(MediaModel())
