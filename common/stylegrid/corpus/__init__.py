"""Labelled melodies: folders, label tables, copies and named corpora."""
