"""The exact nearest-neighbour search, with its k-d tree and vector code."""

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers._kdtree.search import search_folds
from stylegrid.classifiers._kdtree.state import Search, Wanted, new_search
from stylegrid.classifiers.folded_data import FoldedData


def winners(data: FoldedData, scales: Floats, k: int) -> Ints:
    """The style that wins among each tested row's `k` neighbours, by each fold's column scales."""
    return _search(data, scales, k, Wanted.WINNERS).predictions


def votes(data: FoldedData, scales: Floats, k: int) -> Floats:
    return _search(data, scales, k, Wanted.VOTES).scores


def closeness(data: FoldedData, scales: Floats) -> Floats:
    """Minus the squared distance to each style's nearest training segment."""
    return _search(data, scales, 1, Wanted.DISTANCES).scores


def _search(data: FoldedData, scales: Floats, k: int, wanted: Wanted) -> Search:
    search = new_search(data, scales, k, wanted)
    search_folds(*search)
    return search
