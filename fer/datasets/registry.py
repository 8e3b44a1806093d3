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


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise FerError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
    return FORMATS[name]
