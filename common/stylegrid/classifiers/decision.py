"""From squared distances to a style."""

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.classifiers.compiled import helper

TIE = 1e-9


@helper
def winner(distances: Floats) -> int:
    """The first style that is within TIE of the nearest."""
    nearest = np.inf
    for style in range(len(distances)):
        if distances[style] < nearest:
            nearest = distances[style]
    for style in range(len(distances)):
        if distances[style] <= nearest + TIE:
            return style
    return 0
