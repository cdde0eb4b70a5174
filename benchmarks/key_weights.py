"""Fit the key estimator's weights, and measure it on melodies that it was not fitted to.

    python benchmarks/key_weights.py TRAINING_CORPUS HELD_OUT_CORPUS

Both hold MIDI files with one true key event. Files of the first that are copies of one in the
second are left out. The printed rows are the `WEIGHTS` of `stylegrid.music.estimation`.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from stylegrid.corpus.copies import pairs_of_copies
from stylegrid.corpus.fingerprints import fingerprint_of
from stylegrid.corpus.reading import read_corpus
from stylegrid.music.analysis.key_estimation import key_features
from stylegrid.music.making import ReadOptions

PENALTY = 0.1
FOLDS = 5


def examples(melodies):
    features = [
        key_features(one.onset, one.duration, one.pitch, one.pitch[-1:]) for one in melodies
    ]
    return np.array(features), np.array([12 * one.minor[0] + one.tonic[0] for one in melodies])


def scores(features, weights):
    return np.einsum("ntf,mf->nmt", features, weights.reshape(2, -1)).reshape(-1, 24)


def fit(features, keys):
    truth = np.eye(24)[keys]

    def loss(weights):
        logs = log_softmax(scores(features, weights), axis=1)
        slope = np.einsum("nmt,ntf->mf", (np.exp(logs) - truth).reshape(-1, 2, 12), features)
        value = PENALTY * weights @ weights - (logs * truth).sum()
        return value, slope.ravel() + 2 * PENALTY * weights

    return minimize(loss, np.zeros(2 * features.shape[2]), jac=True, method="L-BFGS-B").x


def main(training_path, held_out_path):
    training, held_out = (
        read_corpus(Path(path), ReadOptions(keys="file")).pieces
        for path in (training_path, held_out_path)
    )
    pairs = list(pairs_of_copies(list(map(fingerprint_of, training + held_out))))
    training, held_out = ([piece.melody for piece in own] for own in (training, held_out))
    seen = {min(pair) for pair in pairs if min(pair) < len(training) <= max(pair)}
    features, keys = examples([one for index, one in enumerate(training) if index not in seen])
    weights = fit(features, keys).round(1) + 0.0
    for row in weights.reshape(-1, 12):
        print("    [" + ", ".join(f"{weight:5.1f}" for weight in row) + "],")
    right = 0
    for fold in range(FOLDS):
        tested = np.arange(len(keys)) % FOLDS == fold
        fitted = fit(features[~tested], keys[~tested])
        right += (scores(features[tested], fitted).argmax(axis=1) == keys[tested]).sum()
    print(f"cross-validated: {right} of {len(keys)}")
    features, keys = examples(held_out)
    print(f"held out: {(scores(features, weights).argmax(axis=1) == keys).sum()} of {len(keys)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
