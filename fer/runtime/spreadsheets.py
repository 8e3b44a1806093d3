"""Text on its way into a CSV file."""

import re

_SIGNED_NUMBER = re.compile(r"[+-][0-9]*[.,]?[0-9]*")  # or a lone sign


def inert(text: str) -> str:
    """A spreadsheet runs a cell that looks like a formula, quoted or not."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky and not _SIGNED_NUMBER.fullmatch(text) else text
