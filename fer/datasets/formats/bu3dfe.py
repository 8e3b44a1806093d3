"""BU-3DFE's frontal pictures: `F0001/F0001_AN01WH_F2D.bmp`."""

from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, Tree

_CODES = {
    "AN": "anger",
    "DI": "disgust",
    "FE": "fear",
    "HA": "happiness",
    "NE": "neutral",
    "SA": "sadness",
    "SU": "surprise",
}
_STILLS = (
    rf"(?P<name>(?P<subject>[FM]\d{{4}})_(?P<code>{'|'.join(_CODES)})0(?P<level>[0-4])"
    rf"(?P<race>[A-Z]{{2}}))_F2D{IMAGE}"
)


def read(source: DatasetSource) -> Listing:
    entries = []
    for path, spelt in Tree.scan(source.media).fields(_STILLS):
        fields = {key: value.upper() for key, value in spelt.items()}
        subject, level = fields["subject"], int(fields["level"])
        entries.append(
            Entry(
                path,
                _CODES[fields["code"]],
                fields["name"],
                subject,
                level=level - 1 if level else None,
                meta={"sex": "female" if subject[0] == "F" else "male", "race": fields["race"]},
            )
        )
    return Listing(entries, levels=["low", "normal", "high", "very high"])


FORMAT = Format("BU-3DFE", lambda tree, _: tree.places(_STILLS), read)
