"""A sweep's folds as the lists of rows that scikit-learn takes."""

from typing import Any

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.corpus.copies import connected
from stylegrid.corpus.groups import links_by
from stylegrid.errors import InputError
from stylegrid.experiment.cross_validation import Labels, check_folds, make_folds, with_their_groups

_LABELS = "^(file|style|source|group(_[xy])?)$"


def row_splits(table: Any, kind: str, seed: int, repeats: int) -> list[tuple[Ints, Ints]]:
    """The training and test rows of each fold, in a data frame from `features`."""
    check_folds(kind, seed, repeats)
    if not {"file", "style"} <= set(table.columns) or table["style"].isna().any() or table.empty:
        raise InputError("folds need a table with a file and a style in every row")
    files = table.drop_duplicates("file").sort_values("file")
    rows = files.astype(object).where(files.notna(), None).filter(regex=_LABELS).to_dict("records")
    # A merge with another table that has groups gives group_x and group_y.
    links = (links_by(row[name] for row in rows) for name in rows[0] if name.startswith("group"))
    firsts = connected(len(rows), (*pairs for pairs in links))
    # A sweep knows a group by its first file, and shuffles by that name.
    pieces = [
        Labels(row["file"], row["style"], rows[first]["file"], row.get("source"))
        for row, first in zip(rows, firsts, strict=True)
    ]
    held_out = make_folds(pieces, kind, seed, repeats)
    withheld = with_their_groups(
        held_out, np.unique([one.group for one in pieces], return_inverse=True)[1]
    )
    owners = (
        table["file"].map({piece.name: at for at, piece in enumerate(pieces)}).to_numpy(np.int64)
    )
    return [
        (np.flatnonzero(~apart[owners]), np.flatnonzero(tested[owners]))
        for tested, apart in zip(held_out, withheld, strict=True)
        if tested.any()
    ]
