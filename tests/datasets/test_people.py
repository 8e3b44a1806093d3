import pytest

from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini


@pytest.fixture
def read(tmp_path):
    """Reads a table of four stills that has these further columns."""

    def read(columns, **named):
        lines = [",".join(["path", "label", *columns])]
        for row, cells in enumerate(zip(*(c.split(",") for c in columns.values()), strict=True)):
            mini.text(tmp_path / f"{row}.png")
            lines.append(",".join([f"{row}.png", ["sad", "fear"][row % 2], *cells]))
        return mini.read(mini.text(tmp_path / "labels.csv", "\n".join(lines)), columns=named)

    return read


def subjects(manifest):
    return ",".join(manifest.clips["subject"].fillna("-"))


def test_spellings_of_an_id_are_one_person_and_are_named(read):
    manifest = read({"subject": "S1,S01,s_001,S10", "fold": "1,01,1.0,2"})
    assert subjects(manifest) == "S1,S1,S1,S10"
    assert manifest.clips["fold"].tolist() == ["1", "1", "1", "2"]
    assert "S1 = S01 = s_001" in mini.notes(manifest)


def test_spellings_that_are_plainly_two_people_are_refused(read):
    assert subjects(read({"subject": "1,01,2,2", "sex": "F,female,m,m"})) == "1,1,2,2"
    with pytest.raises(FerError, match=r"row 3: '01' and '1' .* sex differs"):
        read({"subject": "1,01,2,2", "sex": "f,m,m,m"})


@pytest.mark.parametrize(
    "heading", ["Subject No.", "SubjID", "participant #", "Name of actor", "PID", "Patient code"]
)
def test_ids_under_another_heading_are_read(read, heading):
    manifest = read({heading: "001,001,003,003"})
    assert subjects(manifest) == "001,001,003,003"
    assert repr(heading) in mini.notes(manifest)


@pytest.mark.parametrize("heading", ["participant_id", "Student", "ID"])
def test_two_id_columns_are_refused_until_one_is_chosen(read, heading):
    columns = {"subject": "math,art,music,math", heading: "1,1,3,3"}
    with pytest.raises(FerError, match=f"'subject' and '{heading}'.*subject={heading.lower()}"):
        read(columns)
    manifest = read(columns, subject=heading)
    assert subjects(manifest) == "1,1,3,3"
    assert "Not used, but kept as metadata: 'subject'." in mini.notes(manifest)


def test_columns_that_agree_on_the_people_need_no_choice(read):
    columns = {"id": "1,2,3,4", "Subject ID": "7,7,8,8", "Subject name": "Ana,Ana,Bo,Bo"}
    assert subjects(read(columns | {"subject group": "a,a,a,a", "No.": "1,2,1,2"})) == "7,7,8,8"


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Child", "a,b,c,d"),
        ("ID", "1,1,2,2"),
        ("Teilnehmer", "P01,p1,P02,P03"),
        ("Nom", "Ana,Ana,Bo,Bo"),
        ("被试", "1,2,3,3"),
        ("", "001,001,002,002"),
    ],
)
def test_no_split_by_clip_while_a_column_looks_like_people(read, heading, cells):
    with pytest.raises(FerError, match=f"'{heading or 'column_3'}' may say who.*subject= if"):
        read({heading: cells})
    assert subjects(read({heading: cells}, subject=heading or "column_3")).count("-") == 0
    assert subjects(read({heading: cells}, subject="")) == "-,-,-,-"


def test_other_columns_are_named_and_do_not_stand_in_the_way(read):
    columns = {
        "ID": "1,2,3,4",
        "Age": "20,31,44,44",
        "Actor gender": "f,m,f,m",
        "checked": "Yes,No,Yes,Yes",
        "weight": "0.5,0.25,0.75,0.5",
        "recorded": "2024-01-02,2024-01-02,2024-03-04,2024-05-06",
        "site": "lab,lab,home,home",
    }
    manifest = read(columns)
    assert not manifest.facts.has_subjects
    assert ", ".join(map(repr, columns)) in mini.notes(manifest)


def test_any_column_can_be_named(read):
    columns = {"Mood": "joy,joy,calm,calm", "Part": "train,test,train,test", "level": "x,x,x,x"}
    manifest = read(columns, label="mood", split="Part", intensity="")
    assert mini.rows(manifest, "label", "split", "meta_other_label")["1.png"] == (
        "happiness",
        "test",
        "fear",
    )
    with pytest.raises(FerError, match="'who' as the subject, but there are only 'path'"):
        read(columns, subject="who")
    with pytest.raises(FerError, match="'person' is none of path, label, subject"):
        read(columns, person="Mood")
