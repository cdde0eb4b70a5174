"""Classifiers, one file each, behind the protocol in `data`."""
