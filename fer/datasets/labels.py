"""One name for each class, however a dataset spells it."""

import difflib
import re
import unicodedata
from collections.abc import Mapping

from fer.runtime.errors import FerError

_SPELLINGS = {
    "anger": "angry ang",
    "calm": "calmness",
    "contempt": "contemptuous",
    "disgust": "disgusted dis",
    "fear": "fearful afraid scared fea",
    "happiness": "happy joy joyful hap",
    "neutral": "neutrality neu",
    "relief": "relieved",
    "sadness": "sad",
    "surprise": "surprised sur",
}
_CLASSES = {word: name for name, words in _SPELLINGS.items() for word in (name, *words.split())}


def plain(text: str) -> str:
    """Without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def numbered(classes: str, first: int) -> dict[str, str]:
    """A dataset's code table: `numbered("fear anger", 1)` is {"1": "fear", "2": "anger"}."""
    return {str(code): name for code, name in enumerate(classes.split(), first)}


class Vocabulary:
    """The usual expressions, and whatever a label map declares."""

    def __init__(self, label_map: Mapping[str, str]) -> None:
        renamed = {canonical(old): canonical(new) for old, new in label_map.items()}
        self._names = {name: name for name in (*_SPELLINGS, *renamed.values())} | renamed

    def __contains__(self, label: str) -> bool:
        return canonical(label) in self._names

    def translate(self, origins: Mapping[str, str]) -> dict[str, str]:
        """The class of each label in `origins`, which says where each first occurs."""
        if unknown := [label for label in origins if label not in self]:
            raise FerError(f"{origins[unknown[0]]}: {self._describe(unknown)}")
        return {label: self._names[canonical(label)] for label in origins}

    def _describe(self, unknown: list[str]) -> str:
        first = unknown[0]
        close = difflib.get_close_matches(plain(first), [*_CLASSES, *self._names], 1, 0.75)
        guess = f" (did you mean {close[0]!r}?)" if close else ""
        others = f", and also {', '.join(map(repr, unknown[1:9]))}" if unknown[1:] else ""
        return (
            f"unknown label {first!r}{guess}{others}. Correct it, or give --label-map: "
            "LABEL=anger renames it, LABEL=LABEL makes it a class of its own, "
            f"LABEL= leaves its clips out. Known labels: {', '.join(_SPELLINGS)}."
        )


def canonical(label: str) -> str:
    word = plain(label)
    if code := re.fullmatch(r"0*([0-9]+)(\.0+)?", word):  # 1, 01 and 1.0 are one code
        return code[1]
    return _CLASSES.get(word, word)
