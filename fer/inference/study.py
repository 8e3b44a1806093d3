"""A study's own columns, from a table of inputs or from file names."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fer.datasets import people
from fer.datasets.columns import named_columns
from fer.datasets.formats import pattern as patterns
from fer.datasets.formats import table as tables
from fer.datasets.labels import person_key
from fer.datasets.sheets import Row
from fer.datasets.spans import read_spans, span_columns
from fer.datasets.tree import Tree
from fer.inference.columns import given_name
from fer.inference.sources import File, Source, as_text
from fer.runtime.errors import FerError


def is_table(source: Source) -> bool:
    return isinstance(source, File) and bool(re.fullmatch(tables.TABLES, source.path.name, re.I))


def with_columns(
    sources: Sequence[Source], pattern: str | None = None, columns: Mapping[str, str] | None = None
) -> list[Source]:
    """Tables give way to their rows, and each file gets the pattern's fields."""
    named, listed = named_columns(columns or {}), list[Source]()
    if named and not (pattern or any(map(is_table, sources))):
        raise FerError("columns are named, but no input is a table")
    for source in sources:
        listed += (
            _rows(source, named) if isinstance(source, File) and is_table(source) else [source]
        )
    if not pattern:
        return listed
    rules = patterns.layout(pattern, needs_label=False) + f"{patterns.MEDIA}?"
    return [_matched(source, pattern, rules, named.get("subject", "subject")) for source in listed]


def by_subject(sources: Sequence[Source]) -> dict[str, list[Source]]:
    groups: dict[str, list[Source]] = {}
    for source in sources:
        if not isinstance(source, File) or not source.subject:
            raise FerError(
                f"{source.name}: its subject is not known. Give --pattern a {{subject}} field, or "
                "name the table's column with --columns subject=HEADING"
            )
        groups.setdefault(source.subject, []).append(source)
    return groups


def _rows(table: File, named: Mapping[str, str]) -> Iterator[File]:
    clips = tables.clip_rows(table.path, tables.required_columns(named, ["path"]))
    rows = [row for _, row in clips]
    headings = {name: heading for name, heading in rows[0].headings.items() if name != "path"}
    for meaning, name in named.items():
        if name and meaning != "path" and name not in headings:
            raise FerError(f"{table.name} has no column {name!r} to be the {meaning}")
    times = span_columns(headings, named, rows[0].origin)
    spans = read_spans(clips, times)
    subject = named.get("subject", _subject_column(rows, headings.keys() - times.values()))
    for (path, row), span in zip(clips, spans, strict=True):
        given = _given([(name, row.cells.get(name, "")) for name in headings], table.name)
        yield File(row.cells["path"], path, span, given, person_key(people.cell(row, subject)))


def _given(cells: list[tuple[str, str]], origin: str) -> dict[str, str]:
    given: dict[str, str] = {}
    for name, value in cells:
        if given.setdefault(given_name(name), value) != value:
            raise FerError(f"{origin}: two columns called {given_name(name)!r} disagree")
    return given


def _subject_column(rows: Sequence[Row], names: set[str]) -> str:
    try:
        return people.subject_column(rows, sorted(names)) or ""
    except FerError:  # only calibration needs to know, and it asks
        return ""


def _matched(source: Source, pattern: str, rules: str, subject: str) -> File:
    if not isinstance(source, File):
        raise FerError(f"{source.name} is no file, so it has no name for the pattern to read")
    path = Path(os.path.normpath(source.path))
    matches = Tree(Path(path.anchor), {path.parent: [path.name]}).find(rules)
    if not matches:
        raise FerError(f"{source.name}: its name does not match the pattern {pattern!r}")
    fields = {name: as_text(value) for name, value in matches[0].fields.items()}
    given = _given([*source.given.items(), *fields.items()], source.name)
    known = person_key(fields.get(subject, "")) or source.subject
    return replace(source, given=given, subject=known)
