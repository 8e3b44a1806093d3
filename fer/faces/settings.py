"""The `align` and `frontal` sections of params.yaml."""

from typing import Literal

from pydantic import Field

from fer.runtime.settings import Settings

type BackendName = Literal["facemesh", "fan"]
type Method = Literal["eyes", "nose"]


class AlignSettings(Settings):
    backend: BackendName = "facemesh"
    method: Method = "eyes"


class FrontalSettings(Settings):
    # How far the nose tip may lie beyond an inner eye corner, as a share of the gap between them.
    margin: float = Field(default=0.0, gt=-0.5)
