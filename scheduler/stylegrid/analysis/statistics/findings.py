"""What a sweep shows, as plain data. Scores are fractions, and intervals are 95%."""

import json
from collections import Counter
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
from sqlalchemy import Engine

from stylegrid.analysis import Facts
from stylegrid.analysis.prose.answers import answers
from stylegrid.analysis.statistics import comparisons
from stylegrid.analysis.statistics.evidence import Evidence
from stylegrid.analysis.statistics.length import length_outcomes
from stylegrid.analysis.statistics.original import beside_the_paper
from stylegrid.analysis.tables.output import whole_if_possible
from stylegrid.descriptors.point import WHOLE, Point
from stylegrid.experiment import scores
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.store.results import load_results
from stylegrid.store.studies import load_melodies, load_study
from stylegrid.store.sweeps import Sweep, load_facts

_TOP = 10


def summary(engine: Engine, sweep: Sweep) -> Facts:
    """The findings of a sweep, finished or not, as `stylegrid summary --json` gives them.

    `best["corrected"]` is the balanced accuracy to quote, and `best["interval"]` its 95% interval.
    `best` is None until an experiment has a score.
    """
    plain: Facts = json.loads(json.dumps(Findings(engine, sweep).summary, allow_nan=False))
    return plain


def place_of(point: Point) -> Facts:
    omega = "whole" if point.omega == WHOLE else point.omega
    return {"omega": omega, "delta": whole_if_possible(float(point.delta))}


class Findings:
    """A sweep as it stood when it was read."""

    def __init__(self, engine: Engine, sweep: Sweep) -> None:
        self.sweep = sweep
        self.study = load_study(engine, sweep.study)
        self.melodies = load_melodies(engine, sweep.study)
        self.facts = load_facts(engine, sweep)
        self.evidence = Evidence(self.study, sweep.grid, load_results(engine, sweep, counts=True))
        self.bars = np.array([melody.bars for melody in self.melodies])
        self._lengths = length_outcomes(self.study, self.melodies)

    @cached_property
    def summary(self) -> Facts:
        evidence = self.evidence
        ranked = evidence.ranked
        length = self._length()
        found = {
            "sweep": self._progress(),
            "chance": 1 / len(self.study.styles),
            "best": self._best(length) if len(ranked) else None,
            "top": [self._experiment(place) for place in ranked[:_TOP]],
            "classifiers": comparisons.classifiers(evidence),
            "models": comparisons.models(evidence),
            "voting": comparisons.voting(evidence),
            "window": self._window(),
            "length": length,
            "segments": self._segments(),
            "paper": beside_the_paper(evidence),
            "corpus": self._corpus(),
            "reproduce": self._reproduce(),
        }
        return {"answers": answers(found)} | found

    def shorter_than(self, omega: int) -> Facts:
        """The share of each style's melodies that are shorter than ω bars."""
        return {
            style: float((self.bars[self.study.file_styles == number] < omega).mean())
            for number, style in enumerate(self.study.styles)
        }

    def _progress(self) -> Facts:
        evidence = self.evidence
        return {
            "name": self.sweep.name,
            "state": self.sweep.state,
            "omegas": [*dict.fromkeys(place_of(at)["omega"] for at in self.sweep.grid.points)],
            "total": len(self.sweep.grid),
            "done": evidence.done,
            "failed": evidence.failed,
            "compared": int(evidence.compared.sum()),
            "left_out": [
                {"experiments": count, "failed": bool(failed), "reason": reason}
                for (failed, reason), count in evidence.left_out.most_common()
            ],
        }

    def _experiment(self, place: int) -> Facts:
        grid, evidence = self.sweep.grid, self.evidence
        point, cell = divmod(int(place), len(grid.cells))
        omega = grid.points[point].omega
        return {
            **place_of(grid.points[point]),
            "model": model_label(grid.cells[cell].model),
            "classifier": classifier_label(grid.cells[cell].classifier),
            "segments": int(evidence.segments[point].sum()),
            **{name: float(cube.flat[place]) for name, cube in evidence.scores.items()},
            "shorter_than_omega": None if omega == WHOLE else float((self.bars < omega).mean()),
        }

    def _best(self, length: Facts) -> Facts:
        evidence, study = self.evidence, self.study
        best, resamples = evidence.best, evidence.resamples
        counts = evidence.counts(best)
        shares = scores.file_shares(study, counts)[0]
        corrected, interval = evidence.corrected()
        lead = corrected - length["balanced_accuracy"]
        return self._experiment(evidence.ranked[0]) | {
            "corrected": corrected,
            "interval": interval,
            "uncorrected_intervals": {
                "accuracy": resamples.accuracy_interval(
                    scores.correct(study, counts)[0], counts.sum(axis=1)[0]
                ),
                "balanced_accuracy": resamples.balanced_interval(shares),
                "melody_accuracy": resamples.balanced_interval(scores.file_votes(study, counts)[0]),
            },
            "files": int((~np.isnan(shares)).sum()),
            "tied": comparisons.tied_with_best(evidence),
            "over_length": comparisons.difference(
                evidence, lead, shares, self._lengths[length["unit"]]
            ),
            "shorter_by_style": None if best.omega == WHOLE else self.shorter_than(best.omega),
        }

    def _length(self) -> Facts:
        by_unit = {
            unit: float(scores.balanced(self.study, outcomes[None])[0])
            for unit, outcomes in self._lengths.items()
        }
        unit = max(by_unit, key=lambda unit: by_unit[unit])
        return {
            "unit": unit,
            "balanced_accuracy": by_unit[unit],
            "interval": self.evidence.resamples.balanced_interval(self._lengths[unit]),
            "by_unit": by_unit,
        }

    def _window(self) -> Facts | None:
        plane, points = comparisons.plane(self.evidence), self.sweep.grid.points
        if plane.best is None:
            return None
        known = np.flatnonzero(~np.isnan(plane.scores["balanced_accuracy"])).tolist()

        def described(at: int) -> Facts:
            means = {name: float(values[at]) for name, values in plane.scores.items()}
            return place_of(points[at]) | means | {"worse": bool(plane.worse[at])}

        windows = [at for at in known if points[at].omega != WHOLE]
        region: dict[Any, list[float]] = {}
        for place in (place_of(points[at]) for at in known if not plane.worse[at]):
            region.setdefault(place["omega"], []).append(place["delta"])
        best_window = max(windows, key=plane.scores["balanced_accuracy"].item, default=None)
        return {
            "best": described(plane.best),
            "points": len(known),
            "tied": len(known) - int(plane.worse.sum()),
            "region": [{"omega": omega, "deltas": deltas} for omega, deltas in region.items()],
            "worse_omegas": sorted({points[at].omega for at in windows if plane.worse[at]}),
            "best_window": None if best_window is None else described(best_window),
            "whole": described(known[0]) if len(windows) < len(known) else None,
        }

    def _segments(self) -> Facts | None:
        known = np.flatnonzero(~np.isnan(self.evidence.segments[:, 0]))
        by_style = self.evidence.segments[known]
        totals = by_style.sum(axis=1)
        if not totals.any():
            return None
        shares = by_style[totals > 0] / totals[totals > 0, None]
        most, fewest = (
            place_of(self.sweep.grid.points[known[at]]) | {"segments": int(totals[at])}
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

    def _corpus(self) -> Facts:
        study = self.study
        notes = np.array([len(melody) for melody in self.melodies])
        tested, cards = study.held_out.sum(axis=0) > 0, np.array(study.cards)
        styles = []
        for number, style in enumerate(study.styles):
            own = study.file_styles == number
            styles.append(
                {
                    "style": style,
                    "files": int(own.sum()),
                    "groups": len(set(cards[own])),
                    "tested": int(tested[own].sum()),
                    "median_bars": float(np.median(self.bars[own])),
                    "median_notes": float(np.median(notes[own])),
                }
            )

        def files_by(key: str) -> dict[str, list[str]]:
            files: dict[str, list[str]] = {}
            for row in self.facts:
                for phrase in row[key]:
                    files.setdefault(phrase, []).append(row["file"])
            return dict(sorted(files.items(), key=lambda item: -len(item[1])))

        copies = {tuple(sorted({row["file"], *row["copies"]})) for row in self.facts}
        return {
            "files": len(study.names),
            "tested": int(tested.sum()),
            "styles": styles,
            "skipped": {row["file"]: row["skipped"] for row in self.facts if row["skipped"]},
            "repairs": files_by("repairs"),
            "remarks": files_by("remarks"),
            "copies": sorted(names for names in copies if len(names) > 1),
            "key_sources": dict(Counter(r["key_source"] for r in self.facts if r["key_source"])),
        }

    def _reproduce(self) -> Facts:
        study = self.study
        return self.sweep.provenance | {
            "corpus_hash": study.corpus_digest,
            "study_hash": study.digest,
            "seed": study.seed,
            "folds": len(study.held_out),
            "reader_version": study.reader_version,
            "method_version": study.method_version,
            "started": self.sweep.started_at.isoformat(timespec="seconds"),
            "resamples": len(self.evidence.resamples.weights),
            "analysed_with": {name: version(name) for name in ("stylegrid", "numpy")},
        }
