"""How numbers, names and tables are written for readers."""

from collections.abc import Sequence

from stylegrid.corpus.corpus import PieceInfo
from stylegrid.errors import printable
lazy from stylegrid.analysis.statistics.records import Experiment, Place

SCORE_NAMES = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Success rate",
    "melody_accuracy": "Segment vote",
    "baseline": "Baseline success rate",
}
WAYS = {"segments": "single segments", "vote": "segment vote", "whole": "whole melodies"}


def percent(share: float | None, digits: int = 1) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def span(interval: Sequence[float]) -> str:
    """An interval of scores: 81.5 to 97.3%."""
    return f"{interval[0] * 100:.1f} to {interval[1]:.1%}"


def points(gap: float, signed: bool = False) -> str:
    """A difference in percentage points."""
    return f"{round(gap * 100, 1) + 0:{'+' if signed else ''}.1f}".replace("-", "−")


def gap_span(interval: Sequence[float]) -> str:
    return " to ".join(points(bound, signed=True) for bound in interval)


def figure(value: float) -> str:
    """A count or a share, whichever its type says."""
    return f"{value:,}" if isinstance(value, int) else percent(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def place(row: Place) -> str:
    if row["omega"] == "whole":
        return "ω = whole"
    return f"ω = {row['omega']}, δ = {round(row['delta'], 3):g}"


def experiment(row: Experiment) -> str:
    return f"{row['classifier']} with model {row['model']} at {place(row)}"


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    """Rows in aligned columns. Under a first row of headings, numbers are set to the right."""
    padded = []
    for column in zip(*rows, strict=True):
        numeric = all(cell.strip("0123456789.,%+-– ") in ("", "inf") for cell in column[1:])
        width = max(map(len, column))
        padded.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in column])
    lines = (indent + "  ".join(row).rstrip() for row in zip(*padded, strict=True))
    return printable("\n".join(line.replace("\n", "?") for line in lines))


def pieces_read(facts: Sequence[PieceInfo]) -> str:
    skipped = sum(bool(row["skipped"]) for row in facts)
    if not any(row["tune"] for row in facts):
        return f"{len(facts) - skipped:,} files read, {skipped:,} skipped"
    files = {row["file"].removesuffix(f"#{row['tune']}") for row in facts}
    read = f"{len(facts) - skipped:,} pieces read from {counted(len(files), 'file')}"
    return f"{read}, {skipped:,} skipped"
