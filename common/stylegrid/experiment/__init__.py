"""The grid, the folds, running experiments and scoring them."""

METHOD_VERSION = 1
"""Raise this with any change that alters a result, so that old results are not reused."""
