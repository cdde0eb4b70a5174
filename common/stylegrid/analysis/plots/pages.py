"""Filling a page's template. Every value is escaped."""

from pathlib import Path
from typing import Any

import jinja2

from stylegrid.analysis.text import wording
from stylegrid.files import replacing

SUFFIXES = (".html", ".htm")
TEMPLATES = Path(__file__).with_name("templates")

_FILTERS = (
    "percent", "span", "points", "gap_span", "figure", "counted", "place", "experiment",
    "bar_ranges",
)  # fmt: skip


def write_html(template: str, path: Path, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {name: getattr(wording, name) for name in _FILTERS}
    style_sheet = (TEMPLATES / "report.css").read_text("utf-8")
    page = environment.get_template(template).render(values, style_sheet=style_sheet)
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8", errors="replace")
