"""Every model by name. A model is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from fer.runtime.errors import FerError

if TYPE_CHECKING:
    from fer.models.base import Model

MODELS = {
    "hybrid": "fer.models.hybrid.model:Hybrid",
    "multirate": "fer.models.multirate:Multirate",
    "sfcn": "fer.models.sfcn:Sfcn",
    "dfscn": "fer.models.sfcn:Dfscn",
    "mlcnn": "fer.models.mlcnn:Mlcnn",
    "vggmlcnn": "fer.models.mlcnn:VggMlcnn",
    "rakeld": "fer.models.baselines:Rakeld",
    "chain": "fer.models.baselines:Chain",
    "mlknn": "fer.models.baselines:Mlknn",
    "mlaram": "fer.models.baselines:Mlaram",
}


def model_type(name: str) -> type[Model]:
    if name not in MODELS:
        raise FerError(f"there is no model called {name!r}; choose from {', '.join(MODELS)}")
    return resolve_name(MODELS[name])
