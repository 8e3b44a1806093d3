"""Every model by name. One is imported only when it is asked for."""

from annotationlib import Format, get_annotations
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, get_type_hints

from fer.runtime.errors import FerError
from fer.runtime.plugins import PACKAGE, load_plugins
from fer.runtime.provenance import files_digest, sources_of
from fer.runtime.settings import Settings

if TYPE_CHECKING:
    from fer.models.base import Model

BUILT_IN = {
    "hybrid": "hybrid.model",
    "finetune": "finetune",
    "multirate": "multirate",
    **dict.fromkeys(["sfcn", "dfscn"], "sfcn"),
    **dict.fromkeys(["mlcnn", "vggmlcnn"], "mlcnn"),
    **dict.fromkeys(["rakeld", "chain", "mlknn", "mlaram"], "baselines"),
}

_registered: dict[str, type[Model]] = {}


def register_model[M: Model](name: str) -> Callable[[type[M]], type[M]]:
    def register(kind: type[M]) -> type[M]:
        from fer.models.base import Model

        if not issubclass(kind, Model) or "settings" not in _annotated(kind):
            raise FerError(
                f"{kind.__name__} must extend fer.models.base.Model, and name the type of its "
                "settings, as in `settings: MySettings`"
            )
        home = f"fer.models.{BUILT_IN[name]}" if name in BUILT_IN else None
        if (home or _registered.get(name, kind).__module__) != kind.__module__:
            raise FerError(f"there is a model called {name!r} already")
        _registered[name] = kind
        return kind

    return register


def model_names() -> list[str]:
    load_plugins()
    return list(dict.fromkeys([*BUILT_IN, *_registered]))


def model_type(name: str) -> type[Model]:
    """Of a built-in model, or of one whose plugin has been loaded."""
    if name in BUILT_IN:
        import_module(f"fer.models.{BUILT_IN[name]}")
    if name not in _registered:
        raise FerError(f"there is no model called {name!r}")
    return _registered[name]


def settings_type(kind: type[Model]) -> type[Settings]:
    return get_type_hints(kind)["settings"]


def _annotated(kind: type[Model]) -> set[str]:
    """The members that it declares, beyond those of Model itself."""
    own = (base for base in kind.__mro__ if base.__module__ != "fer.models.base")
    return {name for base in own for name in get_annotations(base, format=Format.STRING)}


@cache
def code_of(module: str) -> str:
    """A digest of a model's own file and of what that builds on. No other model is in it."""
    files = sources_of(module, ("fer.models.", "fer.features.", f"{PACKAGE}."))
    return files_digest(file for file in files if not file.samefile(__file__))
