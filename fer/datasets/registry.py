"""Every format, by the name that `--format` and params.yaml use."""

from fer.datasets.formats import (
    afew,
    affectnet,
    bu3dfe,
    ck48,
    ckplus,
    crema_d,
    dfew,
    fer2013,
    ferplus,
    ferv39k,
    folders,
    gemep_fera,
    mafw,
    mmi,
    oulu_casia,
    pattern,
    raf_db,
    ravdess,
    table,
)
from fer.datasets.listing import Format
from fer.runtime.errors import FerError
from fer.runtime.plugins import load_plugins

FORMATS = {
    "table": table.FORMAT,
    "folders": folders.FORMAT,
    "pattern": pattern.FORMAT,
    "afew": afew.FORMAT,
    "affectnet": affectnet.FORMAT,
    "bu-3dfe": bu3dfe.FORMAT,
    "ck48": ck48.FORMAT,
    "ckplus": ckplus.FORMAT,
    "crema-d": crema_d.FORMAT,
    "dfew": dfew.FORMAT,
    "fer2013": fer2013.FORMAT,
    "ferplus": ferplus.FORMAT,
    "ferv39k": ferv39k.FORMAT,
    "gemep-fera": gemep_fera.FORMAT,
    "mafw": mafw.FORMAT,
    "mmi": mmi.FORMAT,
    "oulu-casia": oulu_casia.FORMAT,
    "raf-db": raf_db.FORMAT,
    "ravdess": ravdess.FORMAT,
}


_added: dict[str, Format] = {}


def register_format(name: str, form: Format) -> None:
    """For a plugin's reader."""
    if name in FORMATS:
        raise FerError(f"there is a format called {name!r} already")
    _added[name] = form


def all_formats() -> dict[str, Format]:
    load_plugins()
    return FORMATS | _added


def format_named(name: str) -> Format:
    known = FORMATS if name in FORMATS else all_formats()  # a plugin may take seconds to import
    if name not in known:
        raise FerError(f"unknown format {name!r}; the formats are {', '.join(known)}")
    return known[name]
