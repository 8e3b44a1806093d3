"""One entry of `generate:` in params.yaml."""

from pydantic import Field

from fer.runtime.settings import Settings


class DemoSettings(Settings):
    people: int = Field(20, ge=1)
    seed: int = Field(0, ge=0)
