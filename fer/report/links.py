"""Addresses within faces.html. faces.js reads them."""

from urllib.parse import urlencode

from fer.report.entry import Entry


def faces_url(entry: Entry, show: str = "mistakes", **filters: str) -> str:
    """`show` is mistakes, doubtful, all or left-out; filters are truth, answer, person, reason."""
    place = {"dataset": entry.result.dataset, "run": entry.name, "show": show}
    return f"faces.html#{urlencode(place | filters)}"
