"""Shards from arrays that are at hand."""

from dataclasses import dataclass

from fer.runtime.cache import digest
from fer.runtime.shards import ShardWriter


@dataclass
class Given:
    key: str
    given: dict

    def arrays(self):
        return self.given


def write_shards(folder, clips):
    entries = {clip: Given(digest(arrays), arrays) for clip, arrays in clips.items()}
    ShardWriter(folder).write(entries, "test")
