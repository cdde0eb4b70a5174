"""Statistics, figures and the report, from stored results."""
