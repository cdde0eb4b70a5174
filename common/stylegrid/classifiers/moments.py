"""Means and variances of each fold's training segments, merged from those of their files."""

from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.compiled import kernel
from stylegrid.descriptors.separability import CONSTANT

_MEAN, _SQUARES, _LOW, _HIGH = range(4)


class Moments(NamedTuple):
    """`(values - centre) * scale` standardises; `scale` is 0 for a constant descriptor.

    Those two are by fold and descriptor. `count`, and the `mean` and population `variance` of the
    raw values, are by fold and style first.
    """

    centre: Floats
    scale: Floats
    count: Ints  # type: ignore[assignment]
    mean: Floats
    variance: Floats


def file_moments(values: Floats, offsets: Ints) -> Floats:
    of_files = np.empty((len(offsets) - 1, 4, values.shape[1]))
    _describe_files(values, offsets, of_files)
    return of_files


def ranges_of(of_files: Floats) -> tuple[Floats, Floats]:
    low = of_files[:, _LOW].min(axis=0)
    return low, of_files[:, _HIGH].max(axis=0) - low


def training_moments(
    of_files: Floats, sizes: Ints, file_styles: Ints, styles: int, held_out: Bools
) -> Moments:
    folds, columns = len(held_out), of_files.shape[2]
    # The group after the styles holds all of them.
    count = np.zeros((folds, styles + 1), np.int64)
    merged = np.zeros((folds, styles + 1, 4, columns))
    merged[:, :, _LOW], merged[:, :, _HIGH] = np.inf, -np.inf
    _merge_files(of_files, sizes, file_styles, held_out, count, merged)
    variance = merged[:, :, _SQUARES] / np.maximum(count, 1)[:, :, None]
    # Rounding leaves a constant column some variance, so its extremes tell instead.
    varies = merged[:, -1, _HIGH] - merged[:, -1, _LOW] > CONSTANT
    scale = varies / np.sqrt(np.where(varies, variance[:, -1], 1))
    mean = merged[:, :, _MEAN]
    return Moments(mean[:, -1].copy(), scale, count[:, :-1], mean[:, :-1], variance[:, :-1])


@kernel
def _describe_files(values: Floats, offsets: Ints, of_files: Floats) -> None:
    columns = values.shape[1]
    for file in range(len(of_files)):
        first, stop = offsets[file], offsets[file + 1]
        mean, squares = of_files[file, _MEAN], of_files[file, _SQUARES]
        low, high = of_files[file, _LOW], of_files[file, _HIGH]
        for j in range(columns):
            mean[j], squares[j], low[j], high[j] = 0, 0, np.inf, -np.inf
        for row in range(first, stop):
            segment, weight = values[row], 1 / (row - first + 1)
            for j in range(columns):
                value = segment[j]
                gap = value - mean[j]
                mean[j] += gap * weight
                squares[j] += gap * gap * (1 - weight)
                low[j] = value if value < low[j] else low[j]
                high[j] = value if value > high[j] else high[j]


@kernel
def _merge_files(
    of_files: Floats, sizes: Ints, file_styles: Ints, held_out: Bools, count: Ints, merged: Floats
) -> None:
    files, _, columns = of_files.shape
    styles = count.shape[1] - 1
    for fold in range(len(held_out)):
        # Each training file joins its style, and then each style joins the last group.
        for step in range(files + styles):
            if step < files:
                part, group = of_files[step], file_styles[step]
                size = 0 if held_out[fold, step] else sizes[step]
            else:
                part, group, size = merged[fold, step - files], styles, count[fold, step - files]
            if size == 0:
                continue
            whole, before = merged[fold, group], count[fold, group]
            count[fold, group] += size
            weight = size / (before + size)
            mean, squares, low, high = whole[_MEAN], whole[_SQUARES], whole[_LOW], whole[_HIGH]
            for j in range(columns):
                gap = part[_MEAN, j] - mean[j]
                mean[j] += gap * weight
                squares[j] += part[_SQUARES, j] + gap * gap * (before * weight)
            for j in range(columns):
                low[j] = part[_LOW, j] if part[_LOW, j] < low[j] else low[j]
                high[j] = part[_HIGH, j] if part[_HIGH, j] > high[j] else high[j]
