"""Classifiers, one file each, of the kind that `classifier.py` defines."""
