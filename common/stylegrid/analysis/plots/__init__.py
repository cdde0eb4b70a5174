"""The report, and figures to save."""
