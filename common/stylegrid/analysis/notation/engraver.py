"""MEI to SVG. Verovio runs in a process of its own, this file as a script, since it may crash."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence

lazy import verovio

_OPTIONS = {
    "pageWidth": 1300,
    "pageHeight": 60_000,
    "adjustPageHeight": True,
    "pageMarginTop": 20,
    "pageMarginBottom": 20,
    "pageMarginLeft": 40,
    "pageMarginRight": 10,
    "header": "none",
    "footer": "none",
    "minLastJustification": 0.55,
    "spacingStaff": 8,
    "lyricSize": 5,
    "measureMinWidth": 22,
    "spacingNonLinear": 0.55,
    "spacingDurDetection": True,
    "scale": 40,
    "removeIds": True,
    "svgFormatRaw": True,
    "xmlIdSeed": 1,
}

_MARKED_HEAD = r'(<g [^>]*color=[^>]*>)(?=<g class="notehead"><use [^>]*translate\((\d+), (\d+))'
_HALO = r'\1<circle cx="\2" cy="\3" r="230" transform="translate(125)" fill-opacity="0.25"/>'
"""Around each marked note, so that it stands out in grey too."""


def engrave(scores: Sequence[str]) -> list[str | None]:
    """An SVG for each, or None where it fails."""
    drawn: list[str | None] = []
    while waiting := scores[len(drawn) :]:
        try:
            output = subprocess.run(
                [sys.executable, "-P", __file__],
                input=json.dumps(waiting).encode(),
                capture_output=True,
                timeout=30 + len(waiting),
            ).stdout
        except subprocess.TimeoutExpired as error:
            output = error.stdout or b""
        started, *lines = output.split(b"\n")[:-1] or [b""]
        if not started:
            return [*drawn, *[None] * len(waiting)]
        drawn += (svg and re.sub(_MARKED_HEAD, _HALO, svg) for svg in map(json.loads, lines))
        drawn += [None] * (len(lines) < len(waiting))
    return drawn


if __name__ == "__main__":
    toolkit = verovio.toolkit()
    print("started", flush=True)
    for score in json.load(sys.stdin):
        drawings = []
        # Closer, if that saves a line.
        for spacing in (0.2, 0.13):
            toolkit.setOptions(_OPTIONS | {"spacingLinear": spacing})
            drawings += [toolkit.renderToSVG()] if toolkit.loadData(score) else []
        best = min(drawings, key=lambda svg: svg.count('class="system"'), default=None)
        print(json.dumps(best), flush=True)
