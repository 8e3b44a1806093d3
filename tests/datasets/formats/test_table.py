import socket
import unicodedata
import zipfile
from contextlib import suppress

import openpyxl
import pytest

from fer.datasets.manifest import read_dataset
from fer.datasets.recognise import recognise
from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini
from tests.datasets.miniatures import read, rows

CLEAN = """\
path,label,subject,intensity,age
clips/José 1.mp4,happiness,01,low,24
clips/frames,anger,Ana,high,31
clips/b.JPG,sadness,Ana,,31
"""
EXPECTED = {
    "José 1.mp4": ("happiness", "01", 0, "free", "24"),
    "frames": ("anger", "Ana", 1, "free", "31"),
    "b.JPG": ("sadness", "Ana", None, "still", "31"),
}
COLUMNS = ("label", "subject", "level", "shape", "meta_age")


@pytest.fixture
def table(tmp_path):
    mini.video(tmp_path / "clips/José 1.mp4")
    mini.frames(tmp_path / "clips/frames", ["1.png", "2.png"])
    mini.still(tmp_path / "clips/b.JPG")

    def write(content=CLEAN):
        path = tmp_path / "labels.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


ORDINARY = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "backslashes": CLEAN.replace("clips/", ".\\clips\\"),
    "another computer": CLEAN.replace("clips/", "D:\\study\\clips\\"),
    "letter case": CLEAN.replace("label", "Label").replace(
        "clips/b.JPG,sadness,Ana", "Clips/B.jpg,SAD,ana"
    ),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "a title": "Study 2; final, really\n\n" + CLEAN,
    "other words": CLEAN.replace("path,label,subject", "File name,Emotion,Subject ID").replace(
        "happiness", "Happy"
    ),
    "no last line end": CLEAN.strip(),
}


@pytest.mark.parametrize("content", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_tables_equal_the_clean_one(table, content):
    manifest = read(table(content).parent)
    assert rows(manifest, *COLUMNS) == EXPECTED
    assert manifest.facts.levels == ["low", "high"]


def test_a_workbook_equals_the_clean_table(table):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for line in ["Study 2", "", *CLEAN.splitlines()]:
        sheet.append([int(cell) if cell.isdigit() else cell for cell in line.split(",")])
    sheet["C4"].number_format = "00"
    book.save(path := table().with_suffix(".XLSX"))
    assert rows(read(path), *COLUMNS) == EXPECTED
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(FerError, match="damaged"):
        read(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("b.JPG", "c.jpg"), "row 4: missing file 'clips/c.jpg'"),
        (CLEAN.replace("clips/b", "file:///clips/b"), "row 4: missing file"),
        (CLEAN.replace("clips/b", "x" * 5000), "row 4: missing file"),
        (CLEAN.replace("happiness", "hapy"), r"row 2: unknown label 'hapy' \(did you mean 'happy'"),
        (CLEAN + "clips/b.JPG,fear,Ana,,31", "row 5: conflicting duplicate.*label.*row 4"),
        (CLEAN.replace("01", ""), "row 2: no subject"),
        (CLEAN.replace("low", "lots"), "row 2: unknown intensity"),
        (CLEAN.replace("low", "1"), "row 3: intensity 'high' mixes"),
        (CLEAN.replace("age", "split"), "row 2: unknown split '24'"),
        (CLEAN.replace("24", "2,4"), "row 2: more cells"),
        (CLEAN.replace("24", '"24'), "row 2: a quote is opened"),
        (CLEAN.replace("age", "Label"), "two columns are called 'label'"),
        (CLEAN.replace("label", "mood"), "no header row with the columns path and label"),
        ("path,label,shape\nclips/frames,fear,still", "row 2: the shape is 'still'"),
        ("path,label\n", "no rows"),
        (b"", "no header"),
        (bytes(range(256)), "not a t|no header"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named_with_its_file_and_row(table, content, message):
    with pytest.raises(FerError, match=rf"labels\.csv.*({message})"):
        read(table(content))


def test_a_folder_points_to_the_table_that_it_passed_over(table):
    with pytest.raises(FerError, match=r"Give .*labels\.csv as PATH to see why"):
        read(table(CLEAN.replace("24", "x" * 200_000)).parent)


def test_no_table_can_open_an_address(table):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp4"
        with pytest.raises(FerError, match="missing file"):
            read(table(f"path,label\n{address},fear"))

        book = openpyxl.Workbook()
        book.active.append(["path", "label", "note"])
        book.active.append(["clips/b.JPG", "fear", f'=WEBSERVICE("{address}")'])
        book.active["A2"].hyperlink = address
        book.save(linked := table().with_suffix(".xlsx"))
        assert rows(read(linked), "label") == {"b.JPG": ("fear",)}

        entity = f'<!DOCTYPE worksheet [<!ENTITY far SYSTEM "{address}">]><worksheet'.encode()
        path = linked.with_stem("entity")
        with zipfile.ZipFile(linked) as plain, zipfile.ZipFile(path, "w") as changed:
            for name in plain.namelist():
                xml = plain.read(name).replace(b"<worksheet", entity)
                changed.writestr(name, xml.replace(b"<f>", b"<f>&far;"))
        with suppress(FerError):  # refused or ignored, by the XML parser that is installed
            read(path)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(("first", "second"), [("7", "7.0"), ("O'Neil", "O\u2019Neil")])
def test_a_person_is_one_however_a_program_respelt_the_id(table, first, second):
    path = table(f"path,label,subject\nclips/frames,fear,{first}\nclips/b.JPG,fear,{second}")
    assert set(read(path).clips["subject"]) == {first}


def test_repeated_and_unlabelled_rows_are_accounted_for(table):
    manifest = read(table(CLEAN.replace("anger", "") + "clips/b.JPG,Sad,Ana,,31"))
    assert rows(manifest, "problem") == {
        "José 1.mp4": (None,),
        "frames": ("unlabelled",),
        "b.JPG": (None,),
        "b.JPG (duplicate 1)": ("duplicate recording",),
    }


def test_a_label_map_renames_declares_and_leaves_out(table):
    path = table("path,label\nclips/José 1.mp4,Bored\nclips/frames,01\nclips/b.JPG,other")
    manifest = read(path, label_map={"bored": "bored", 1: "Happy", "other": ""})
    assert list(rows(manifest, "label", "problem").values()) == [
        ("bored", None),
        ("happiness", None),
        (None, "left out by the label map"),
    ]


def test_folds_splits_shapes_and_numeric_intensities(table):
    path = table(
        "path;label;fold;split;shape;intensity\n"
        "clips/José 1.mp4;fear;A;Training;arc;10\nclips/frames;fear;B;val;;2,5\n"
        "clips/b.JPG;fear;B;TEST;;2.5E+00"
    )
    manifest = read(path, shape="onset")
    assert manifest.facts.levels == ["2.5", "10"]
    assert list(rows(manifest, "fold", "split", "shape", "level").values()) == [
        ("A", "train", "arc", 1),
        ("B", "validation", "onset", 0),
        ("B", "test", "still", 0),
    ]
    assert "split by clip" in manifest.facts.notes[0]


def test_a_row_that_leaves_the_watched_folder_asks_for_fer_add(table):
    source = recognise(path := table())
    mini.still(path.parent / "more/c.png")
    table(CLEAN + "more/c.png,fear,03,,40")
    with pytest.raises(FerError, match=r"row 5: .* outside .*`fer add` again"):
        read_dataset(source)


def test_dvc_is_given_the_real_folder_behind_a_link(table):
    clips = table().parent / "clips"
    clips.symlink_to(real := clips.rename(clips.with_name("elsewhere")))
    assert recognise(table()).media == str(real)
    assert rows(read(table()), *COLUMNS) == EXPECTED
