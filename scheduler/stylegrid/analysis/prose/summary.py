"""The findings for a terminal."""

import textwrap
from collections.abc import Iterator

from stylegrid.analysis import Facts
from stylegrid.analysis.prose.answers import cautions
from stylegrid.analysis.prose.layout import columns, printable
from stylegrid.analysis.prose.wording import figure, gap_span, percent, points, span

_WIDTH = 88


def summary_text(found: Facts, tables: bool = True) -> str:
    """`findings.summary` as sentences and, if wanted, tables."""
    corpus = found["corpus"]
    styles = ", ".join(f"{row['files']:,} {row['style']}" for row in corpus["styles"])
    opening = (
        f"Sweep {found['sweep']['name']}: {corpus['files']:,} melodies ({styles}), "
        f"of which {corpus['tested']:,} are tested."
    )
    parts = ["\n".join(_wrapped(line) for line in [opening, *cautions(found)])]
    for one in found["answers"]:
        lines = [one["question"], _wrapped(one["answer"], "  "), _wrapped(one["detail"], "  ")]
        parts.append("\n".join(lines))
    if tables:
        parts += _tables(found)
    return printable("\n\n".join(parts))


def _tables(found: Facts) -> Iterator[str]:
    for kind in ("classifier", "model"):
        options, pairs = found[f"{kind}s"]["options"], found[f"{kind}s"]["pairs"]
        rows = [[kind, "balanced", "95% interval", "behind first", "success", "baseline"]]
        for option, pair in zip(options, [None, *pairs], strict=False):
            gap = f"{points(pair['difference'])} ({gap_span(pair['interval'])})" if pair else ""
            balanced = percent(option["balanced_accuracy"]), span(option["interval"])
            rates = percent(option["accuracy"]), percent(option["baseline"])
            rows.append([option["name"], *balanced, gap, *rates])
        if len(options) > 1:
            yield f"Means by {kind} (chance is {percent(found['chance'])})\n" + columns(rows, "  ")
    if found["paper"]:
        rows = [["", "paper", "here", "baseline here"]]
        for row in found["paper"]:
            floor = percent(row.get("baseline"))
            rows.append([row["figure"], figure(row["paper"]), figure(row["here"]), floor])
        yield "Beside the paper, whose figures come from another corpus\n" + columns(rows, "  ")


def _wrapped(text: str, indent: str = "") -> str:
    # Bound spaces keep "ω = 16" on one line.
    bound = text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    lines = textwrap.fill(
        bound, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    return lines.replace("\N{NO-BREAK SPACE}", " ")
