"""Statistics, figures and the report, from stored results."""

from typing import Any

Facts = dict[str, Any]
"""Part of the findings, as it goes into JSON."""
