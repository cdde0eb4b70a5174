"""Reasons and their amounts, in sentences."""

from collections.abc import Mapping, Sequence

from stylegrid.analysis.text.wording import listed
from stylegrid.training.explanation import Reason


def amount(value: float, unit: str = "") -> str:
    """
    >>> from stylegrid.analysis.text.reasons import amount
    >>> amount(12.34, "%"), amount(0.0456, "seconds"), amount(1234.5)
    ('12.3%', '0.046 seconds', '1,234')
    """
    size = abs(value)
    number = (
        f"{round(value, 3):.2g}" if size < 1 else f"{value:.3g}" if size < 100 else f"{value:,.0f}"
    )
    return f"{number}{'' if unit.startswith('%') else ' '}{unit}".strip()


def averages_words(averages: Mapping[str, float], unit: str, is_named: bool = False) -> str:
    """Unless the unit `is_named` already, the first amount has it."""
    short = "%" * unit.startswith("%")
    units = [short if is_named else unit, *[short] * len(averages)]
    pairs = zip(averages.items(), units, strict=False)
    return listed([f"{amount(value, own)} in {style}" for (style, value), own in pairs])


def comparison(reason: Reason, styles: Sequence[str]) -> str:
    """This piece's amount, beside those of some styles."""
    here = "not found here"
    if reason["value"] or not reason["lack"]:
        here = f"{amount(reason['amount'], reason['unit'])} here"
    if not reason["averages"]:
        return f"{here}, {'more' if reason['value'] > reason['usual'] else 'less'} than usual"
    averages = {style: reason["averages"][style] for style in styles}
    is_named = bool(reason["value"] or not reason["lack"])
    return f"{here}; on average {averages_words(averages, reason['unit'], is_named)}"
