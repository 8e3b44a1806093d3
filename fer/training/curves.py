"""Learning curves, apart from all that takes torch to import."""

from collections.abc import Iterable
from typing import Any

import pandas as pd


def mean_curve(histories: Iterable[dict[str, Any]]) -> list[dict[str, float]]:
    """Per epoch. A model that is solved in one step has none."""
    epochs = pd.concat(pd.DataFrame(history["epochs"]) for history in histories)
    return epochs.groupby(level=0).mean().to_dict("records")
