"""What a sweep shows, as plain data. Scores are fractions, and intervals are 95%."""

from collections import Counter
from functools import cached_property
from importlib.metadata import version
from typing import Literal, NamedTuple, cast

import numpy as np

from stylegrid.analysis.statistics import comparisons
from stylegrid.analysis.statistics.bootstrap import BootstrapScores
from stylegrid.analysis.statistics.length import length_outcomes
from stylegrid.analysis.statistics.records import (
    Best,
    BestWindow,
    CorpusAccount,
    Experiment,
    FindingsRecord,
    LengthBaseline,
    OtherSources,
    Place,
    Scores,
    SetAside,
    SweepProgress,
    WindowScores,
)
from stylegrid.arrays import Ints, whole_if_possible
from stylegrid.corpus.corpus import TEST, PieceInfo
from stylegrid.corpus.groups import crossing_words, grouping_words
from stylegrid.corpus.reading import common_remarks
from stylegrid.descriptors.window import Window
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.experiment.piece_scores import PieceScores, piece_scores
from stylegrid.experiment.result import SCORES, Result
from stylegrid.music.piece import Piece
from stylegrid.store.sweeps import Sweep


def place_of(window: Window) -> Place:
    return {"omega": window.width, "delta": whole_if_possible(float(window.delta))}


class StoredSweep(NamedTuple):
    """A sweep as it stood when it was read. `facts` has its skipped files too."""

    sweep: Sweep
    pieces: list[Piece]
    facts: list[PieceInfo]
    bootstrap: BootstrapScores
    set_aside: list[Piece]


class Findings:
    def __init__(self, stored: StoredSweep, sources: OtherSources | None, judged: SetAside) -> None:
        self.sweep, self.pieces, self.facts, self.bootstrap, self.set_aside = stored
        self._judged = judged
        self.study, self._sources = self.bootstrap.study, sources
        self.bars = np.array([piece.bars for piece in self.pieces])
        self._notes = np.array([piece.melody_notes for piece in self.pieces])
        self._lengths = length_outcomes(self.study, {"bars": self.bars, "notes": self._notes})

    @cached_property
    def record(self) -> FindingsRecord:
        bootstrap, length = self.bootstrap, self._length()
        models = comparisons.models(bootstrap)
        return {
            "sweep": self._progress(),
            "chance": 1 / len(self.study.styles),
            "best": self._best(length) if bootstrap.top else None,
            "top": [self.experiment(result) for result in bootstrap.top],
            "classifiers": comparisons.classifiers(bootstrap),
            "models": models,
            "voices": comparisons.voices(bootstrap, models)
            if self.pieces[0].has_all_parts
            else None,
            "sources": self._sources,
            "set_aside": self._judged,
            "voting": comparisons.voting(bootstrap),
            "window": self._window(),
            "length": length,
            "segments": self._segments(),
            "corpus": self._corpus(),
            "reproduce": self._reproduce(),
        }

    def shorter_than(self, omega: int) -> dict[str, float]:
        """The share of each style's melodies that are shorter than ω bars."""
        return {
            style: float((self.bars[self.study.file_styles == number] < omega).mean())
            for number, style in enumerate(self.study.styles)
        }

    def _progress(self) -> SweepProgress:
        bootstrap, grid = self.bootstrap, self.sweep.grid
        return {
            "name": self.sweep.name,
            "state": self.sweep.state,
            "omegas": [*dict.fromkeys(place_of(at)["omega"] for at in self.sweep.grid.windows)],
            "deltas": sorted({place_of(at)["delta"] for at in grid.windows if not at.is_whole}),
            "models": list(map(model_label, grid.models)),
            "classifiers": list(map(classifier_label, grid.classifiers)),
            "points": len(grid.windows),
            "total": len(self.sweep.grid),
            "done": bootstrap.done,
            "failed": bootstrap.failed,
            "compared": int(bootstrap.compared.sum()),
            "left_out": [
                {"experiments": count, "failed": bool(failed), "reason": reason}
                for (failed, reason), count in bootstrap.left_out.most_common()
            ],
        }

    def experiment(self, result: Result) -> Experiment:
        return {
            **place_of(result.window),
            "model": model_label(result.model),
            "classifier": classifier_label(result.classifier),
            "segments": result.segments or 0,
            **cast(Scores, {name: getattr(result, name) for name in SCORES}),
            "shorter_than_omega": None
            if result.window.is_whole
            else float((self.bars < result.omega).mean()),
        }

    def _best(self, length: LengthBaseline) -> Best:
        bootstrap, study = self.bootstrap, self.study
        best, resamples = bootstrap.top[0], bootstrap.resamples
        counts = bootstrap.counts(best)
        shares = metrics.file_shares(study, counts)[0]
        corrected, interval = bootstrap.corrected()
        lead = corrected - length["balanced_accuracy"]
        if test := self._judged["test"]:
            corrected, interval = (
                test["balanced_accuracy"]["value"],
                test["balanced_accuracy"]["interval"],
            )
        return {
            **self.experiment(best),
            "by_piece": test or self._by_piece(counts[0]),
            "corrected": corrected,
            "interval": interval,
            "uncorrected_intervals": {
                "accuracy": resamples.accuracy_interval(
                    metrics.correct(study, counts)[0], counts.sum(axis=1)[0]
                ),
                "balanced_accuracy": resamples.balanced_interval(shares),
                "melody_accuracy": resamples.balanced_interval(
                    metrics.file_votes(study, counts)[0]
                ),
            },
            "files": int((~np.isnan(shares)).sum()),
            "tied": comparisons.tied_with_best(bootstrap),
            "over_length": comparisons.difference(
                bootstrap, lead, shares, self._lengths[length["unit"]]
            ),
            "shorter_by_style": None if best.window.is_whole else self.shorter_than(best.omega),
        }

    def _by_piece(self, counts: Ints) -> PieceScores:
        """In each test, a piece is given the style of most of its segments."""
        study, is_tested = self.study, counts.any(axis=0)
        given = np.zeros((len(study.names), len(study.styles)))
        np.add.at(given, (study.test_files[is_tested], counts.argmax(axis=0)[is_tested]), 1)
        files = np.flatnonzero(times := given.sum(axis=1))
        labels, groups = ([texts[file] for file in files] for texts in (study.labels, study.groups))
        shares = given[files] / times[files, None]
        return piece_scores(study.styles, labels, groups, shares, len(study.held_out) > 1)

    def _length(self) -> LengthBaseline:
        by_unit = {
            unit: float(metrics.balanced(self.study, by_file[None])[0])
            for unit, by_file in self._lengths.items()
        }
        unit = max(by_unit, key=by_unit.__getitem__)
        return {
            "unit": unit,
            "balanced_accuracy": by_unit[unit],
            "interval": self.bootstrap.resamples.balanced_interval(self._lengths[unit]),
            "by_unit": by_unit,
        }

    def _window(self) -> BestWindow | None:
        plane, windows = comparisons.plane(self.bootstrap), self.sweep.grid.windows
        if plane.best is None:
            return None
        known = np.flatnonzero(~np.isnan(plane.scores["balanced_accuracy"])).tolist()

        def described(at: int) -> WindowScores:
            means = {name: float(values[at]) for name, values in plane.scores.items()}
            return {**place_of(windows[at]), **cast(Scores, means), "worse": bool(plane.worse[at])}

        sliding = [at for at in known if not windows[at].is_whole]
        region: dict[int | str, list[float]] = {}
        for place in (place_of(windows[at]) for at in known if not plane.worse[at]):
            region.setdefault(place["omega"], []).append(place["delta"])
        best_window = max(sliding, key=plane.scores["balanced_accuracy"].item, default=None)
        return {
            "best": described(plane.best),
            "points": len(known),
            "tied": len(known) - int(plane.worse.sum()),
            "region": [{"omega": omega, "deltas": deltas} for omega, deltas in region.items()],
            "worse_omegas": sorted({windows[at].omega for at in sliding if plane.worse[at]}),
            "best_window": None if best_window is None else described(best_window),
            "whole": described(known[0]) if len(sliding) < len(known) else None,
        }

    def _segments(self) -> dict[str, object] | None:
        known = np.flatnonzero(~np.isnan(self.bootstrap.segments[:, 0]))
        by_style = self.bootstrap.segments[known]
        totals = by_style.sum(axis=1)
        if not totals.any():
            return None
        shares = by_style[totals > 0] / totals[totals > 0, None]
        most, fewest = (
            {**place_of(self.sweep.grid.windows[known[at]]), "segments": int(totals[at])}
            for at in (totals.argmax(), totals.argmin())
        )
        return {
            "most": most,
            "fewest": fewest,
            "mean": float(totals.mean()),
            "shares": {
                style: {"mean": float(column.mean()), "sd": float(column.std())}
                for style, column in zip(self.study.styles, shares.T, strict=True)
            },
        }

    def _corpus(self) -> CorpusAccount:
        study, notes = self.study, self._notes
        tested, groups = study.held_out.sum(axis=0) > 0, np.array(study.groups)
        styles: list[dict[str, str | float]] = []
        for number, style in enumerate(study.styles):
            own = study.file_styles == number
            styles.append(
                {
                    "style": style,
                    "files": int(own.sum()),
                    "groups": len(set(groups[own])),
                    "tested": int(tested[own].sum()),
                    "median_bars": float(np.median(self.bars[own])),
                    "median_notes": float(np.median(notes[own])),
                }
            )

        def files_by(key: Literal["repairs", "remarks"]) -> dict[str, list[str]]:
            files: dict[str, list[str]] = {}
            for row in self.facts:
                for phrase in row[key]:
                    files.setdefault(phrase, []).append(row["file"])
            return dict(sorted(files.items(), key=lambda item: -len(item[1])))

        copies = {tuple(sorted({row["file"], *row["copies"]})) for row in self.facts}
        return {
            "files": len(study.names),
            "tested": int(tested.sum()),
            "held_out": "groups" if len(set(groups)) < len(groups) else "pieces",
            "test_rows": sum(bool(one.style) and one.split == TEST for one in self.set_aside),
            "grouping": grouping_words(self.facts),
            "crossing": crossing_words(self.facts),
            "common_remarks": common_remarks(self.facts),
            "styles": styles,
            "skipped": {row["file"]: row["skipped"] for row in self.facts if row["skipped"]},
            "passed_over": self.sweep.provenance.get("passed_over", []),
            "repairs": files_by("repairs"),
            "remarks": files_by("remarks"),
            "copies": sorted(names for names in copies if len(names) > 1),
            "key_sources": dict(Counter(r["key_source"] for r in self.facts if r["key_source"])),
        }

    def _reproduce(self) -> dict[str, object]:
        study = self.study
        return {
            **{key: value for key, value in self.sweep.provenance.items() if key != "passed_over"},
            "corpus_hash": study.corpus_digest,
            "study_hash": study.digest,
            "seed": study.seed,
            "folds": len(study.held_out),
            "reader_version": study.reader_version,
            "method_version": study.method_version,
            "started": self.sweep.started_at.isoformat(timespec="seconds"),
            "resamples": len(self.bootstrap.resamples.weights),
            "analysed_with": {name: version(name) for name in ("stylegrid", "numpy")},
        }
