"""Tables as plain text."""

from collections.abc import Sequence


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    """Rows in aligned columns. Under a first row of headings, numbers are set to the right."""
    padded = []
    for column in zip(*rows, strict=True):
        numeric = all(cell.strip("0123456789.,%+-– ") in ("", "inf") for cell in column[1:])
        width = max(map(len, column))
        padded.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in column])
    return "\n".join(indent + "  ".join(row).rstrip() for row in zip(*padded, strict=True))
