"""The `features` section of params.yaml."""

from typing import Annotated

from pydantic import Field

from fer.runtime.settings import Settings

# A multiple of 8 keeps a crop's margin a whole number of pixels.
SizePx = Annotated[int, Field(ge=16, multiple_of=8)]


class FeatureSettings(Settings):
    size_px: SizePx
