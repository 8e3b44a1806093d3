"""Text on its way into a CSV file."""


def inert(text: str) -> str:
    """A spreadsheet runs a cell that looks like a formula, quoted or not."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky else text
