"""One entry of `datasets:` in params.yaml."""

from typing import Literal

from pydantic import ConfigDict, Field

from fer.runtime.settings import Settings

# onset: neutral to peak; arc: neutral, peak, neutral; free: anything else that moves
Shape = Literal["still", "onset", "arc", "free"]


class DatasetSource(Settings):
    """DVC watches `path` and `media`, so a reader opens nothing outside them."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # label codes such as `1: anger`

    path: str = Field(min_length=1)  # the table or folder that gives the labels
    media: str = Field(min_length=1)  # the folder, or file, that holds the pixels
    format: str
    pattern: str | None = None
    # Renames labels and declares new ones; a label mapped to "" is left out.
    label_map: dict[str, str] = Field(default_factory=dict)
    columns: dict[str, str] = Field(default_factory=dict)  # a table's heading for each meaning
    shape: Shape | None = None  # None: the format's own
    cropped: bool | None = None  # None: the format's own, or else decided from the pictures
    synthetic: bool = False
