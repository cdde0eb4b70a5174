# ruff: noqa: B023
"""Dealing files into folds. Files are held out whole, and so are cards: copies and groups."""

import hashlib
from collections import Counter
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
    `stratified` folds test every card once. Each fold keeps a card of every style to train on, and
    some fold tests each style; where the cards do not allow that, an InputError says why.
    """
    members: dict[str, list[int]] = {}
    for index, piece in enumerate(pieces):
        members.setdefault(piece.card, []).append(index)
    styles_of = {card: sorted({pieces[i].style for i in own}) for card, own in members.items()}
    holders = Counter(style for styles in styles_of.values() for style in styles)
    for style in sorted(holders):
        if holders[style] < 2:
            raise InputError(
                f"style {style!r}: all its files are copies of one tune or in one group, "
                "so none is left to train on when they are tested"
            )
    decks: dict[str, list[str]] = {style: [] for style in holders}
    # A card of several styles goes last, to whichever of them is shortest of cards.
    for card in sorted(members, key=lambda card: len(styles_of[card]) > 1):
        min((decks[style] for style in styles_of[card]), key=len).append(card)
    smallest = min(len(deck) for deck in decks.values() if deck)
    k = max(1, min(len(members) // (FOLDS * len(holders)), smallest // 2))

    held_out = np.zeros((FOLDS * repeats, len(pieces)), np.bool_)
    for repeat in range(repeats):
        shuffled = [_shuffled(deck, seed + repeat) for deck in decks.values() if deck]
        waiting: list[str] = []
        times: Counter[str] = Counter()
        hands: list[list[str]] = [[] for _ in range(FOLDS)]
        left = [holders.copy() for _ in range(FOLDS)]

        def take(fold: int, card: str) -> bool:
            if any(left[fold][style] < 2 for style in styles_of[card]):
                return False
            left[fold].subtract(styles_of[card])
            hands[fold].append(card)
            times[card] += 1
            return True

        for fold in range(FOLDS):
            if kind == "paper":
                due = [deck[(fold * k + j) % len(deck)] for deck in shuffled for j in range(k)]
            else:
                due = [card for deck in shuffled for card in deck[fold::FOLDS]]
            waiting += [card for card in sorted(due, key=times.__getitem__) if not take(fold, card)]
        for card in waiting if kind != "paper" else ():
            if not any(
                take(fold, card) for fold in sorted(range(FOLDS), key=lambda f: len(hands[f]))
            ):
                raise InputError(
                    f"the group of {card} fits in no fold: it holds so many styles that one of "
                    "them would have nothing to train on; make the groups smaller"
                )
        for fold, hand in enumerate(hands):
            held_out[repeat * FOLDS + fold, [i for card in hand for i in members[card]]] = True
    if untested := holders.keys() - {pieces[i].style for i in held_out.nonzero()[1].tolist()}:
        raise InputError(
            f"style {min(untested)!r}: its files are in groups with other styles, and none of the "
            "paper's folds tests them; use --folds stratified"
        )
    return held_out


def _shuffled(cards: list[str], seed: int) -> list[str]:
    return sorted(cards, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())
