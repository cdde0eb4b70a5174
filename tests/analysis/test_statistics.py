import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from stylegrid.analysis.statistics import comparisons
from stylegrid.analysis.statistics.bootstrap import BootstrapScores
from stylegrid.analysis.statistics.length import length_outcomes
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import Batch, Grid, make_windows
from stylegrid.experiment.resampling import DEPENDENCE, Resamples, interval
from stylegrid.experiment.result import STYLE_MISSING
from stylegrid.experiment.run import PredictionCounts, results_of
from stylegrid.experiment.study import make_study
from tests.analysis.simulation import bootstrap_of, shuffled
from tests.tunes import melody_of, named

MELODY = melody_of([(0, 12, 60), (12, 12, 62)])


def study_of(files=(50, 50), group=1, folds="stratified"):
    pieces = [
        named(f"{style}/{at:03}", str(style), f"{style}/{at - at % group:03}", MELODY)
        for style, count in enumerate(files)
        for at in range(count)
    ]
    return make_study(pieces, 0, folds)


def planted(study, chances, seed=0, keep=list, sizes=None):
    """Bootstrap scores in which each segment is right by chance: by point, model and classifier."""
    chances, random = np.asarray(chances), np.random.default_rng(seed)
    windows, models, classifiers = chances.shape
    names = tuple(f"m{at}" for at in range(models)), tuple(f"c{at}" for at in range(classifiers))
    grid = Grid(make_windows(f"1-{windows}", 1), *names)
    truth, tests = study.file_styles[study.test_files], np.arange(len(study.test_files))
    results = []
    for at, window in enumerate(grid.windows):
        size = np.full(len(study.names), 2) if sizes is None else sizes[at]
        counts = {}
        for config, chance in zip(grid.configs, chances[at].ravel(), strict=True):
            right = random.binomial(size[study.test_files], chance)
            counts[config] = np.zeros((len(study.styles), len(tests)), np.int64)
            counts[config][truth, tests] = right
            counts[config][truth - 1, tests] = size[study.test_files] - right
        results += results_of(
            study, [Batch(window, grid.configs)], [PredictionCounts(size, counts, {})]
        )
    return BootstrapScores(study, grid, keep(results))


def test_with_shuffled_labels_the_corrected_score_is_chance(paper_corpus):
    trials = [bootstrap_of(shuffled(paper_corpus, seed)) for seed in range(20)]
    estimates, intervals = zip(*(trial.corrected() for trial in trials), strict=True)
    assert np.mean([trial.top[0].balanced_accuracy for trial in trials]) > 0.57
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.03)
    assert sum(low <= 0.5 <= high for low, high in intervals) >= 18
    assert sum(comparisons.classifiers(one)["pairs"][0]["significant"] for one in trials) <= 2
    assert sum(comparisons.plane(trial).worse.any() for trial in trials) <= 2


def test_with_real_labels_it_is_high_and_narrow(paper_corpus):
    bootstrap = bootstrap_of(paper_corpus.pieces)
    estimate, (low, high) = bootstrap.corrected()
    assert 0.88 < estimate < bootstrap.top[0].balanced_accuracy
    assert low < estimate < high < low + 0.2


def test_the_correction_equals_a_plain_reading_of_the_method():
    study, kept = study_of((9, 14, 30), folds="paper"), []
    chances = np.full((1200, 1, 1), 0.6)
    bootstrap = planted(study, chances, keep=lambda results: kept.extend(results) or kept)
    shares = np.array([metrics.file_shares(study, bootstrap.counts(one))[0] for one in kept])
    styles = [(study.file_styles == style) & ~np.isnan(shares[0]) for style in range(3)]
    outcomes = []
    for weights in bootstrap.resamples.weights.astype(np.float64):
        drawn = sum(np.average(shares[:, own], 1, weights[own]) for own in styles)
        winner = shares[drawn.round(9).argmax()]
        outcomes.append(np.mean([winner[own & (weights == 0)].mean() for own in styles]))
    assert bootstrap.corrected()[0] == pytest.approx(np.mean(outcomes), abs=1e-6)
    assert bootstrap.top[0].balanced_accuracy > 0.72
    assert bootstrap.corrected()[0] == pytest.approx(0.6, abs=0.06)


def test_one_experiment_needs_no_correction():
    bootstrap = planted(study_of(), [[[0.8]]])
    estimate, (low, high) = bootstrap.corrected()
    assert low < estimate == bootstrap.top[0].balanced_accuracy < high


def test_a_planted_difference_is_found_and_no_other():
    chances = np.full((6, 3, 3), 0.7)
    chances[:, :, 1] += 0.12
    chances[:, 2] -= 0.15
    bootstrap = planted(study_of(), chances)

    def found(comparison):
        return {(one["ahead"], one["behind"]) for one in comparison["pairs"] if one["significant"]}

    assert found(comparisons.classifiers(bootstrap)) == {("c1", "c0"), ("c1", "c2")}
    assert found(comparisons.models(bootstrap)) == {("m0", "m2"), ("m1", "m2")}
    low, high = comparisons.classifiers(bootstrap)["pairs"][0]["interval"]
    assert 0 < low < 0.12 < high


def test_the_region_is_the_planted_one():
    chances = np.full((40, 2, 2), 0.55)
    chances[[7, 8, 30]] = 0.9
    bootstrap = planted(study_of(), chances)
    assert np.flatnonzero(~comparisons.plane(bootstrap).worse).tolist() == [7, 8, 30]
    assert 12 <= comparisons.tied_with_best(bootstrap) < 60


def test_an_unfinished_sweep_favours_no_classifier():
    chances = np.full((10, 1, 2), 0.55)
    chances[5:] = 0.95

    def unfinished(results):
        return [one for one in results if one.classifier == "c0" or one.omega > 5]

    comparison = comparisons.classifiers(planted(study_of(), chances, keep=unfinished))
    assert [option["experiments"] for option in comparison["options"]] == [5, 5]
    assert comparison["pairs"][0]["difference"] < 0.03


def test_an_experiment_that_lacks_a_style_cannot_win():
    study = study_of((10, 10))
    sizes = np.full((2, 20), 4)
    sizes[0, 10:] = 0
    bootstrap = planted(study, [[[1.0]], [[0.7]]], sizes=sizes)
    assert bootstrap.top[0].omega == 2
    assert bootstrap.left_out == {(False, STYLE_MISSING): 1}


def test_ties_go_to_the_first_and_perfection_stays_uncertain():
    bootstrap = planted(study_of((3, 3)), np.ones((3, 2, 2)))
    assert bootstrap.top[0][:4] == (1, 1.0, "m0", "c0")
    estimate, (low, high) = bootstrap.corrected()
    assert (estimate, high) == (1, 1)
    assert low < 0.65
    assert comparisons.tied_with_best(bootstrap) == 12


def test_four_files_prove_no_difference():
    bootstrap = planted(study_of((2, 2)), [[[1.0, 0.0]]])
    assert not comparisons.classifiers(bootstrap)["pairs"][0]["significant"]


def test_groups_are_drawn_whole_and_within_styles():
    study = study_of((40, 20), group=4)
    resamples = Resamples(study)
    by_group = resamples.weights.reshape(-1, 15, 4)
    assert (by_group == by_group[:, :, :1]).all()
    assert set(by_group[:, :10, 0].sum(axis=1)) == {9}
    assert set(by_group[:, 10:, 0].sum(axis=1)) == {4}
    outcomes = (np.arange(60) // 4 % 2).astype(float)
    grouped, loose = (
        np.ptp(Resamples(one).balanced_interval(outcomes)) for one in (study, study_of((40, 20)))
    )
    assert grouped > 1.5 * loose


def test_a_group_that_spans_styles_is_drawn_as_one():
    names = [f"{style}/{number}" for style in "ab" for number in range(6)]
    groups = [*names[:6], *names[:3], *names[9:]]
    pieces = [
        named(name, name[0], group, MELODY) for name, group in zip(names, groups, strict=True)
    ]
    study = make_study(pieces, 0, "stratified")
    weights = Resamples(study).weights
    assert (weights[:, :3] == weights[:, 6:9]).all()
    estimate, (low, high) = planted(study, np.full((5, 2, 2), 0.8)).corrected()
    assert 0 < low < estimate < high <= 1


def test_files_that_are_never_tested_are_never_drawn():
    study = study_of((45, 65), folds="paper")
    assert (Resamples(study).weights.any(axis=0) == study.held_out.any(axis=0)).all()


def test_a_missing_outcome_is_left_out_of_a_resample():
    study = study_of((20, 20))
    resamples, outcomes = Resamples(study), np.random.default_rng(0).random(40)
    outcomes[[3, 25, 26]] = np.nan
    for weights, resampled in zip(
        resamples.weights, *resamples.balanced(outcomes[None]), strict=True
    ):
        drawn = np.arange(40).repeat(weights.astype(int))
        means = [np.nanmean(outcomes[drawn[drawn // 20 == style]]) for style in (0, 1)]
        assert resampled == pytest.approx(np.mean(means), abs=1e-6)


def test_with_equal_files_the_success_rate_has_the_balanced_interval():
    study, outcomes = study_of(), np.random.default_rng(0).integers(2, 5, 100) / 4
    resamples = Resamples(study)
    assert resamples.accuracy_interval(
        4 * outcomes[study.test_files], np.full(100, 4.0)
    ) == pytest.approx(resamples.balanced_interval(outcomes), abs=0.005)


@given(st.integers(1, 500), st.floats(0, 1))
def test_for_independent_coin_tosses_the_interval_is_wilsons(size, share):
    right = round(size * share)
    mean = right / size
    found = interval(mean, mean * (1 - mean) / size / DEPENDENCE, size)
    assert found == pytest.approx(binomtest(right, size).proportion_ci(method="wilson"), abs=1e-7)


def test_length_alone_on_the_reference_corpus(paper_corpus):
    study = make_study(paper_corpus.pieces, 0)
    pieces = paper_corpus.pieces
    lengths = {"bars": [one.bars for one in pieces], "notes": [one.melody_notes for one in pieces]}
    outcomes = length_outcomes(study, lengths)
    assert metrics.balanced(study, outcomes["notes"][None])[0] == pytest.approx(0.85, abs=0.01)
    mixed = make_study(shuffled(paper_corpus, 0), 0)
    outcomes = length_outcomes(mixed, lengths)
    assert metrics.balanced(mixed, outcomes["notes"][None])[0] < 0.62
