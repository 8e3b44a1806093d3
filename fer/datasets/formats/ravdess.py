"""RAVDESS: `Actor_12/01-01-06-01-02-01-12.mp4`, each recording with and without its sound."""

from pathlib import Path

from fer.datasets.labels import numbered
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import VIDEO, Tree

_CLIPS = (
    r"0[12]-(?P<recording>0(?P<channel>[12])-0(?P<code>[1-8])-0(?P<level>[12])"
    rf"-0(?P<statement>[12])-0[12]-(?P<actor>0[1-9]|1\d|2[0-4])){VIDEO}"
)
_CODES = numbered("neutral calm happiness sadness anger fear disgust surprise", first=1)
# The folds of github.com/cristinalunaj/MMEmotionRecognition
_FOLDS = (
    (2, 5, 14, 15, 16),
    (3, 6, 7, 13, 18),
    (10, 11, 12, 19, 20),
    (8, 17, 21, 23, 24),
    (1, 4, 9, 22),
)
_FOLD_OF = {actor: str(fold) for fold, actors in enumerate(_FOLDS, 1) for actor in actors}


def read(source: DatasetSource) -> Listing:
    entries = [_entry(path, fields) for path, fields in Tree.scan(source.media).fields(_CLIPS)]
    return Listing(entries, levels=["normal", "strong"], published_folds=len(_FOLDS))


def _entry(path: Path, fields: dict[str, str]) -> Entry:
    label, actor = _CODES[fields["code"]], int(fields["actor"])
    return Entry(
        path,
        label,
        fields["recording"],
        subject=fields["actor"],
        fold=_FOLD_OF[actor],
        level=None if label == "neutral" else int(fields["level"]) - 1,
        meta={
            "sex": "male" if actor % 2 else "female",
            "channel": "speech" if fields["channel"] == "1" else "song",
            "statement": "kids" if fields["statement"] == "1" else "dogs",
        },
    )


FORMAT = Format("RAVDESS", lambda tree, _: tree.places(_CLIPS), read)
