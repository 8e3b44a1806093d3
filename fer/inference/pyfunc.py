"""The script that MLflow runs to load a logged model, in place of a pickle."""

import os
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

import fer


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
        return self._predictor.predict(model_input.iloc[:, 0], **(params or {}))


set_model(MediaModel())
