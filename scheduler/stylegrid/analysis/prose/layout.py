"""Plain text for a terminal."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """Names come from other people's files, and must not steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    """Rows in aligned columns. Under a first row of headings, numbers are set to the right."""
    padded = []
    for column in zip(*rows, strict=True):
        numeric = all(cell.strip("0123456789.,%+-– ") in ("", "inf") for cell in column[1:])
        width = max(map(len, column))
        padded.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in column])
    lines = (indent + "  ".join(row).rstrip() for row in zip(*padded, strict=True))
    return printable("\n".join(line.replace("\n", "?") for line in lines))
