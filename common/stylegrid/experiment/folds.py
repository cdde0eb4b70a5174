"""Dealing files into folds. Files are held out whole, and so are cards: copies and groups."""

import hashlib
from collections.abc import Sequence

import numpy as np

from stylegrid.arrays import Bools
from stylegrid.corpus.corpus import Piece
from stylegrid.errors import InputError

FOLDS = 10
MOST_REPEATS = 100


def check_dealing(kind: str, seed: int, repeats: int) -> None:
    if kind not in ("paper", "stratified"):
        raise InputError(f"folds must be paper or stratified, not {kind!r}")
    if not 1 <= repeats <= MOST_REPEATS:
        raise InputError(f"repeats must be from 1 to {MOST_REPEATS}, not {repeats}")
    check_seed(seed)


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"seed must be from 0 to {2**31 - 1}, not {seed}")


def deal(pieces: Sequence[Piece], kind: str = "paper", seed: int = 0, repeats: int = 1) -> Bools:
    """Which pieces each fold tests, as folds by pieces: ten folds for each of `repeats` seeds.

    `paper` folds test the same number of cards of each style, so some twice and some never.
    `stratified` folds test every card once.
    """
    members: dict[str, list[int]] = {}
    for index, piece in enumerate(pieces):
        members.setdefault(piece.card, []).append(index)
    decks: dict[str, list[str]] = {}
    for piece in pieces:
        if piece.name == piece.card:
            decks.setdefault(piece.style, []).append(piece.card)
    styles = len({piece.style for piece in pieces})
    k = max(1, min(len(members) // (FOLDS * styles), min(map(len, decks.values())) // 2))

    held_out = np.zeros((FOLDS * repeats, len(pieces)), np.bool_)
    for repeat in range(repeats):
        for cards in decks.values():
            deck = _shuffled(cards, seed + repeat)
            for fold in range(FOLDS):
                if kind == "paper":
                    hand = [deck[(fold * k + j) % len(deck)] for j in range(k)]
                else:
                    hand = deck[fold::FOLDS]
                held_out[repeat * FOLDS + fold, [i for card in hand for i in members[card]]] = True
    return held_out


def _shuffled(cards: list[str], seed: int) -> list[str]:
    return sorted(cards, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())
