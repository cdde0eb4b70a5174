"""Statistics, text, plots and tables, from stored results."""
