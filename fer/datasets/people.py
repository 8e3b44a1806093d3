"""Which column says who is in a clip, and which ids are one person."""

import re
from collections import defaultdict
from collections.abc import Sequence

from fer.datasets.labels import person_key, plain
from fer.datasets.listing import Entry
from fer.datasets.sheets import NOT_GIVEN, Row
from fer.runtime.errors import FerError

_PEOPLE = (
    "subject|subj|sub|sbj|person|participant|ppt|actor|speaker|patient|volunteer|respondent"
    "|proband|performer|poser|individual|identity"
)
_MAYBE_PEOPLE = "student|pupil|child|infant|baby|user|model|driver|signer|who|initials|sid|vp|pp"
_ID = "id|no|nr|num|number|code|name|identifier|index|idx"
_ID_HEADING = re.compile(rf"(?:(?:{_ID})_?(?:of_)?)?(?:{_PEOPLE})s?(?:_?(?:{_ID})){{0,2}}|pid")
_PERSON_WORD = re.compile(rf"(?:^|_)(?:{_PEOPLE}|{_MAYBE_PEOPLE})s?(?:{_ID})?(?:_|$)")
_BARE_ID = re.compile(rf"(?:(?:first|last|full|sur|nick|face)_?)?(?:{_ID})")
_RIVAL = re.compile(rf"(?:{_MAYBE_PEOPLE})s?(?:_?(?:{_ID}))?|(?:face_?)?id|(?:full_?)?name")
# Headings of what describes a person, a picture or its annotation without telling who it is.
_DESCRIBES = re.compile(
    "(?:^|_)(?:age|sex|gender|race|ethnicity|skin|glasses|language|country|camera|view|angle|pose"
    "|light|lighting|take|trial|repetition|sentence|statement|stimulus|task|condition|scene"
    "|valence|arousal|dominance|rating|score|confidence|quality|vote|rater|annotator|coder|au[0-9]*"
    "|label|emotion|expression|class|level|intensity|duration|length|start|end|onset|apex|offset"
    "|fps|frame|width|height|x|y|size|format|date|year|time|note|comment|remark|license|licence"
    ")s?(?:_|$)"
)
_PLAIN_ANSWERS = {"yes", "no", "true", "false", "male", "female", "left", "right", "other"}
_MOST_WORDS = 3  # in a name
_MERGES_SHOWN = 5


def subject_column(rows: Sequence[Row], columns: Sequence[str]) -> str | None:
    """The one of `columns` with the people's ids; refuses to guess where a guess could leak."""
    headings = rows[0].headings
    ids = {name: [person_key(cell(row, name)) for row in rows] for name in columns}
    ids = {name: values for name, values in ids.items() if any(values)}
    certain = [name for name in ids if _ID_HEADING.fullmatch(name)]
    if not certain:
        suspects = [
            name
            for name in ids
            if not _DESCRIBES.search(name)
            and (_PERSON_WORD.search(name) or _hold_ids(name, [cell(row, name) for row in rows]))
        ]
        if suspects:
            raise FerError(
                f"{rows[0].origin}: {' or '.join(repr(headings[name]) for name in suspects)} may "
                "say who is in each clip, and a split by clip would put them on both sides. Give "
                f"--columns subject={suspects[0]} if so, or --columns subject= if nothing does"
            )
        return None
    chosen = "subject" if "subject" in certain else certain[0]
    for name, values in ids.items():
        may_leak = _cuts_across(values, ids[chosen])
        if (may_leak and _RIVAL.fullmatch(name)) or (
            name in certain and (may_leak or _cuts_across(ids[chosen], values))
        ):
            raise FerError(
                f"{rows[0].origin}: both {headings[chosen]!r} and {headings[name]!r} look like "
                f"people's ids, and they disagree. Choose with --columns subject={chosen} or "
                f"--columns subject={name}"
            )
    return chosen


def cell(row: Row, column: str) -> str:
    """Empty where no id is given. NA may be someone's initials."""
    value = row.cells.get(column, "")
    return "" if value.lower() in NOT_GIVEN - {"na"} else value


def _hold_ids(column: str, cells: list[str]) -> bool:
    """Short values that recur: codes such as P07 or 003, or several numbers or names."""
    filled = [plain(value) for value in cells if value]
    keys = set(map(person_key, filled))
    if len(keys) == len(filled):  # if these are people, a split by clip keeps them apart
        return False
    if _BARE_ID.fullmatch(column):
        return True
    if len(filled) < len(cells) / 2 or keys <= _PLAIN_ANSWERS:
        return False
    is_measure = re.compile(r"-[0-9.,]+|[0-9]*[.,][0-9]*[1-9][0-9]*|[0-9]+([-/:.][0-9]+){2}.*")
    if any(is_measure.fullmatch(value) or len(value.split()) > _MOST_WORDS for value in filled):
        return False
    is_code = re.compile(r"0[0-9]+|[0-9]{3,}|.*[^\W\d_].*[0-9].*")
    are_codes = all(map(is_code.fullmatch, set(filled)))
    are_names = all(value.istitle() for value in cells if value)
    return len(keys) >= (2 if are_codes or are_names else 3)


def _cuts_across(ids: list[str], groups: list[str]) -> bool:
    """Whether some id occurs in two of the groups."""
    pairs = {(id, group) for id, group in zip(ids, groups, strict=True) if id and group}
    return len(pairs) > len({id for id, _ in pairs})


def unify_spelling(entries: Sequence[Entry], column: str) -> list[str]:
    """Gives `S01` and `s1` the first of their spellings, and returns a note on it."""
    spelt: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if value := getattr(entry, column):
            spelt[value].append(entry)
    spellings: dict[str, list[str]] = defaultdict(list)
    for value in spelt:
        spellings[person_key(value)].append(value)
    merged = [values for values in spellings.values() if values[1:]]
    for first, *others in merged if column == "subject" else ():
        for other in others:
            _check_same_sex(spelt[first], spelt[other])
    for values in spellings.values():
        name = re.sub(r"^([0-9]+)\.0$", r"\1", values[0])  # pandas' way with a column with gaps
        for value in values:
            for entry in spelt[value]:
                setattr(entry, column, name)
    shown = "; ".join(" = ".join(values) for values in merged[:_MERGES_SHOWN])
    more = f", and {len(merged) - _MERGES_SHOWN} more" if merged[_MERGES_SHOWN:] else ""
    note = f"Read as one {column} each: {shown}{more}. If they differ, give them other ids."
    return [note] if merged else []


def _check_same_sex(first: list[Entry], second: list[Entry]) -> None:
    for column in ("sex", "gender"):
        ours, theirs = (
            {
                value[0]
                for e in entries
                if (value := plain(e.meta.get(column, "-"))) not in NOT_GIVEN
            }
            for entries in (first, second)
        )
        if ours and theirs and ours.isdisjoint(theirs):
            raise FerError(
                f"{second[0].origin}: {second[0].subject!r} and {first[0].subject!r} are spellings "
                f"of one id, but their {column} differs; if they are two, change one id"
            )
