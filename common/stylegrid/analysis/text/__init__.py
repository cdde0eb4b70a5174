"""Findings as sentences, and as text for a terminal."""
