"""One name for each class and each person, however a dataset spells them."""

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
KNOWN_LABELS = tuple(_SPELLINGS)
_CLASSES = {word: name for name, words in _SPELLINGS.items() for word in (name, *words.split())}
_AS_TYPED = str.maketrans("\u2018\u2019\u2013\u2014", "''--")  # before a word processor curled them


def plain(text: str) -> str:
    """Without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def person_key(id: str) -> str:
    """Equal for ids that differ only in case, zero padding or separators: `P_01` and `p1`.

    A separator between two numbers counts, since `1_12` and `11_2` are two people.
    """
    text = plain(id).casefold().translate(_AS_TYPED)
    text = re.sub(r"^([0-9]+)\.0$", r"\1", text)  # pandas' way with a column with gaps
    text = re.sub(r"(?<![0-9])0+(?=[0-9])", "", text)
    words = re.sub(r"[ _.#-]+", " ", text).strip()
    return re.sub(r"(?<![0-9]) | (?![0-9])", "", words) or text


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
