"""Filling a page's template. Every value is escaped."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2

from stylegrid.analysis.plots import charts
from stylegrid.analysis.text import classification, reasons, wording
from stylegrid.files import replacing
from stylegrid.music.places import place_words

SUFFIXES = (".html", ".htm")

_TEMPLATES = Path(__file__).with_name("templates")
_FILTERS = (
    wording.percent, wording.span, wording.points, wording.gap_span, wording.figure,
    wording.counted, wording.place, wording.experiment, place_words, charts.map_caption,
    reasons.averages_words, reasons.comparison, classification.verdict,
    classification.typicality_words, classification.is_outvoted, classification.style_runs,
)  # fmt: skip


def write_html(template: str, path: Path, scripts: Sequence[str], data: Any, **values: Any) -> None:
    """The `scripts` draw from `data`. Without that, the page has none."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.filters["opening"] = lambda text: text[:1].upper() + text[1:]
    files = [
        _plotly_script(),
        *(_TEMPLATES / f"{one}.js" for one in ("page", "plot", "map", *scripts)),
    ]
    page = environment.get_template(template).render(
        values,
        data=data,
        style_sheet=(_TEMPLATES / "report.css").read_text("utf-8"),
        scripts=[file.read_text("utf-8") for file in files if data],
    )
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8", errors="replace")


def _plotly_script() -> Path:
    """The file that `plotly.offline.get_plotlyjs` reads, without the cost of importing that."""
    package = find_spec("plotly")
    assert package
    assert package.origin
    return Path(package.origin).parent / "package_data" / "plotly.min.js"
