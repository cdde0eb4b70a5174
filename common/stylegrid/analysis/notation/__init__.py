"""Some bars of a piece in staff notation, from its stored notes."""
