"""FERV39k: `2_ClipsforFaceCrop/Action/Happy/0001/*.jpg`, split by `4_setups/All_scenes/`."""

from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.lists import label_clip, place_clip, read_lines
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, VIDEO, Found, Place, Tree, pair_up
from fer.runtime.errors import FerError

_LISTS = r"(?P<split>train|test)_All\.csv"
_CLIP = r"(?P<scene>.+)/(?P<label>Angry|Disgust|Fear|Happy|Neutral|Sad|Surprise)/(?P<id>\d+)"
_FRAMES, _VIDEOS = f"{_CLIP}/.+(?P<frame>{IMAGE})", f"{_CLIP}{VIDEO}"


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    folders = [found.folder for found in tree.find(_LISTS)]
    clips = _clips(tree) if folders else []
    return pair_up(folders, (found.base for found in clips)) if clips else []


def _clips(tree: Tree) -> list[Found]:
    """The best form present: face crops, else videos, else whole frames."""
    frames = tree.find_folders(_FRAMES)
    crops = [found for found in frames if "facecrop" in found.base.name.lower()]
    return crops or tree.find(_VIDEOS) or frames


def read(source: DatasetSource) -> Listing:
    clips = _clips(Tree.scan(source.media))
    entries = {}
    for found in clips:
        name = "{scene}/{label}/{id}".format_map(found.fields)
        path = found.folder if "frame" in found.fields else found.path
        entries[name] = Entry(path, None, name, meta={"scene": found.fields["scene"]})
    for file, fields in Tree.scan(source.path).fields(_LISTS):
        for origin, words in read_lines(file):
            if len(words) != 2:
                raise FerError(f"{origin}: expected a line such as `Action/Happy/0001 Happy`")
            entry = label_clip(entries, words[0], words[1], origin)
            place_clip(entry, "split", fields["split"].lower())
    are_crops = any("facecrop" in found.base.name.lower() for found in clips)
    return Listing(list(entries.values()), cropped=are_crops or None)


FORMAT = Format("FERV39k", locate, read)
