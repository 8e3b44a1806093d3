"""CREMA-D: `VideoFlash/1001_DFA_ANG_XX.flv`, with `VideoDemographics.csv` beside that folder."""

from pathlib import Path

from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.sheets import read_rows
from fer.datasets.source import DatasetSource
from fer.datasets.tree import VIDEO, Place, Tree

_CLIPS = (
    r"(?P<actor>10(?!00)\d\d)_(?P<sentence>[A-Z]{3})_(?P<label>ANG|DIS|FEA|HAP|NEU|SAD)"
    rf"_(?P<level>LO|MD|HI|XX?){VIDEO}"
)
_LEVELS = {"LO": 0, "MD": 1, "HI": 2}
_BROKEN = {  # as the owners list them
    "1064_IEO_DIS_MD": "known broken: a minute of all emotions",
    "1064_TIE_SAD_XX": "known broken: no duration",
    "1076_MTI_NEU_XX": "known broken: very short",
    "1076_MTI_SAD_XX": "known broken: shows an error picture",
}
_FOLDS, _ACTORS_PER_FOLD = 5, 18  # MAE-DFER's folds; the last has 19 actors


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    videos = tree.base(_CLIPS)
    if videos is None:
        return []
    tables = (folder / "VideoDemographics.csv" for folder in (videos, videos.parent))
    return [Place(next(filter(Path.is_file, tables), videos), videos)]


def read(source: DatasetSource) -> Listing:
    table = Path(source.path)
    rows = read_rows(table, {"actorid": [], "sex": []}) if table.is_file() else []
    people = {row.cells.pop("actorid", ""): row.cells for row in rows}
    entries = []
    for path, fields in Tree.scan(source.media).fields(_CLIPS):
        name, actor = path.stem.upper(), fields["actor"]
        entries.append(
            Entry(
                path,
                fields["label"],
                name,
                subject=actor,
                fold=str(min((int(actor) - 1001) // _ACTORS_PER_FOLD + 1, _FOLDS)),
                level=_LEVELS.get(fields["level"].upper()),
                problem=_BROKEN.get(name),
                meta={"sentence": fields["sentence"].upper(), **people.get(actor, {})},
            )
        )
    notes = ["Labels are the acted emotions; the raters' votes often differ."]
    if not people:
        notes.append("VideoDemographics.csv was not found, so there is no age, sex or race.")
    return Listing(entries, levels=["low", "medium", "high"], published_folds=_FOLDS, notes=notes)


FORMAT = Format("CREMA-D", locate, read, checked_on_real_files=True)
