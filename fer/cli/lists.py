"""Options that hold several values."""

from typing import Annotated

from typer import BadParameter, Option

Columns = Annotated[
    str | None,
    Option(metavar="A=B,C=D", help="Name a table's columns, such as subject=participant_id."),
]


def items(listed: str | None) -> list[str]:
    return [item.strip() for item in (listed or "").split(",") if item.strip()]


def pairs(listed: str | None, option: str) -> dict[str, str] | None:
    found = [pair.split("=") for pair in items(listed)]
    if any(len(pair) != 2 for pair in found):
        raise BadParameter("write it as a=b,c=d", param_hint=option)
    return dict(found) or None
