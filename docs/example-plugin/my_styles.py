import numpy as np
from sklearn.tree import DecisionTreeClassifier

from stylegrid.descriptors.plugin import Segment


def rising(segment: Segment) -> float:
    """The share of intervals that go up."""
    return float(np.mean(np.diff(segment.pitch) > 0))


def tree(depth: int = 4) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(max_depth=depth)
