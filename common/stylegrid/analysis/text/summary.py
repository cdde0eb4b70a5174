"""The findings for a terminal."""

import textwrap
from collections.abc import Iterator

from stylegrid.analysis.summary import Summary
from stylegrid.analysis.text.answers import cautions
from stylegrid.analysis.text.wording import columns, figure, gap_span, percent, points, span
from stylegrid.errors import printable

_WIDTH = 88


def summary_text(found: Summary, tables: bool = True) -> str:
    """The summary as sentences and, if wanted, tables."""
    corpus = found["corpus"]
    styles = ", ".join(f"{row['files']:,} {row['style']}" for row in corpus["styles"])
    opening = (
        f"Sweep {found['sweep']['name']}: {corpus['files']:,} melodies ({styles}), "
        f"of which {corpus['tested']:,} are tested, with {corpus['held_out']} held out."
    ) + (f" {corpus['test_rows']:,} more are the split's test rows." * bool(corpus["test_rows"]))
    parts = ["\n".join(_wrapped(line) for line in [opening, *cautions(found)])]
    for one in found["answers"]:
        lines = (_wrapped(line, "  ") for line in [one["answer"], *one["detail"].split("\n")])
        parts.append("\n".join([one["question"], *lines]))
    if tables:
        # The verdicts on doubtful pieces stay at the end.
        end = len(parts) - bool(found["set_aside"]["doubtful"])
        parts[end:end] = _tables(found)
    return printable("\n\n".join(parts))


def _tables(found: Summary) -> Iterator[str]:
    for kind, comparison in (("classifier", found["classifiers"]), ("model", found["models"])):
        options, pairs = comparison["options"], comparison["pairs"]
        rows = [[kind, "balanced", "95% interval", "behind first", "success", "baseline"]]
        for option, pair in zip(options, [None, *pairs], strict=False):
            gap = f"{points(pair['difference'])} ({gap_span(pair['interval'])})" if pair else ""
            balanced = percent(option["balanced_accuracy"]), span(option["interval"])
            rates = percent(option["accuracy"]), percent(option["baseline"])
            rows.append([option["name"], *balanced, gap, *rates])
        if len(options) > 1:
            yield f"Means by {kind} (chance is {percent(found['chance'])})\n" + columns(rows, "  ")
    if found["sources"] and (sources := found["sources"]["by_source"]):
        rows = [["source", "styles", "files", "right"]]
        rows += [
            [one["source"], ", ".join(one["styles"]), f"{one['files']:,}", percent(one["accuracy"])]
            for one in sources
        ]
        yield "The best experiment on each source, held out\n" + columns(rows, "  ")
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
