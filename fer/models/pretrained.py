"""ImageNet networks from timm."""

from functools import lru_cache
from typing import Any

from torch import Tensor, nn

from fer.runtime.errors import FerError

VGG16 = "vgg16.tv_in1k"

_LONGEST_TIMEOUT_S = 86_400


def create(name: str, pretrained: bool, **options: Any) -> nn.Module:
    import timm  # takes seconds, which most runs need not spend

    if not timm.is_model(name):
        raise FerError(f"timm has no model called {name!r}")
    if pretrained:
        _limit_timeouts()
    try:
        return timm.create_model(name, pretrained=pretrained, **options)
    except OSError as error:
        raise FerError(
            f"cannot download timm/{name} from huggingface.co ({type(error).__name__}); "
            "go online once, or point HF_HOME at a cache that holds it"
        ) from error


def size_option(name: str, size_px: int) -> dict[str, Any]:
    """Transformers are built for one size."""
    import timm

    config = timm.get_pretrained_cfg(name) if timm.is_model_pretrained(name) else None
    return {"img_size": size_px} if config and config.fixed_input_size else {}


def _limit_timeouts() -> None:
    """Users of slow mirrors set these to decades, and the hub's client overflows past 24 days."""
    from huggingface_hub import constants

    for name in "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT":
        setattr(constants, name, min(getattr(constants, name), _LONGEST_TIMEOUT_S))


@lru_cache(maxsize=1)
def vgg16_weights() -> dict[str, Tensor]:
    return create(VGG16, pretrained=True).state_dict()
