"""The lines of one kern piece, read into measures and staves."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.kern.spines import KERN, Spine, Track, after_paths
from stylegrid.music.formats.kern.tokens import Sound, length_of, sound_of
from stylegrid.music.formats.measures import Measure, Staff, bar_length
from stylegrid.music.formats.repeats import playing_order
from stylegrid.music.formats.unfolding import fill_sheet
from stylegrid.music.sheet import Sheet, Signature

_SECTION = re.compile(r"\*>([^\[]*)(?:\[([^]]*)\]?)?")
_INTERPRETATION = re.compile(r"\*[^*]")
_STARLESS = re.compile(r"M[0-9]+/[0-9]+|k\[[a-g#n-]*\]|[A-Ga-g][#-]?:|clef[A-Z]v?[0-9]?|>[A-Z\[].*")
_NUMBER = re.compile(r"[0-9]{1,6}")
_WORD_SPINES = ("**text", "**silbe")
_PATHS = {"*^", "*v", "*x", "*+"}


class _Gap(NamedTuple):
    """A line that may take time: its `length` is doubtful, or None if it gives none."""

    line: int
    time: float
    length: float | None
    notes: list[tuple[Staff, tuple[Any, ...]]]


class Reader:
    def __init__(self, lines: list[tuple[int, str]], allowance: limits.Allowance) -> None:
        self.lines, self.allowance = lines, allowance
        self.sheet = Sheet()
        self.spines: list[Spine] = []
        self.tracks: list[Track] = []
        self.measures = [Measure()]
        self.signatures: list[Signature] = []
        self.new_keys: set[Track] = set()
        self.now = self.bar_line = self.last_end = 0.0
        self.line_number = 0
        self.timebase: float | None = None
        self.gaps: list[_Gap] = []
        self.sections: list[tuple[str, int]] = []
        self.expansion: list[str] | None = None
        self.is_expanded = self.has_words = self.counts_lines = False

    def fill(self, sheet: Sheet) -> None:
        self.sheet = sheet
        sheet.title, sheet.work = sheet.header.get("OTL", ""), sheet.header.get("OPR", "")
        try:
            for self.line_number, line in self.lines:  # noqa: B020
                if not self.spines and not line.startswith("**"):
                    if any(sound_of(word).length for word in line.split()):
                        raise InputError("has notes after the end of every spine")
                    continue
                if line[0] == "=" and line.count("\t=") == line.count("\t"):
                    self._read_bar_line(line)
                    continue
                tokens = line.rstrip().split("\t")
                if line[0] == "*" or "\t*" in line or line[0] == "=" or "\t=" in line:
                    self._read_signs(line, tokens)
                else:
                    self._read_data(line, tokens)
            self.now = max([self.now, self.last_end, *(spine.end for spine in self.spines)])
            self._close_measure()
        except limits.Spent:
            raise
        except InputError as error:
            raise type(error)(f"line {self.line_number}: {error}") from None
        for track in self.tracks:
            track.staff.name = track.staff.name or "Voice" * track.is_sung
        measures, staves = self.measures[:-1], [track.staff for track in self.tracks[::-1]]
        fill_sheet(sheet, measures, staves, self._playing_order(measures))

    def _repaired(self, what: str) -> None:
        self.sheet.repaired(what, f"on line {self.line_number}")

    def _read_signs(self, line: str, tokens: list[str]) -> None:
        """A line that has a bar line or an interpretation in some field, if not in all."""
        if len(tokens) != len(self.spines):
            tokens = [token for token in tokens if token and token[0] != "!"]
        if not self.spines or (tokens and all(token[:1] == "*" for token in tokens)):
            self._read_interpretations(tokens)
            return
        own = [
            token for spine, token in zip(self.spines, tokens, strict=False) if spine.kind == KERN
        ]
        has_notes = any(sound_of(token).length for token in own)
        if bars := [token for token in own if token[:1] == "="] or [line] * (
            line[0] == "=" and not has_notes
        ):
            self._read_bar_line(bars[0])
        # A lone star in another spine may be a word or a sign of its own.
        is_starred = any(token[:1] == "*" for token in own) or any(
            map(_INTERPRETATION.match, tokens)
        )
        if has_notes or not is_starred:
            if has_notes or not bars:
                self._read_data(line, tokens)
        elif not bars:
            self._repaired("gave an interpretation the star that it lacks")
            self._read_interpretations([t if t[:1] == "*" else f"*{t}" for t in tokens])

    def _evened(self, line: str, tokens: list[str]) -> list[str]:
        """A field for each spine, from a line of data that has too many or too few."""
        count = len(self.spines)
        self.allowance.spend(count)
        filled, words = list(filter(None, tokens)), line.split()
        if len(filled) == count:
            return filled
        if len(words) >= count > len(tokens) and _are_fields(words, self.spines):
            raise InputError("has spaces between its fields, where kern needs tabs")
        if not any(sound_of(token).length for token in filled):
            if set(words) != {"."}:
                self._repaired("passed over words that are no music")
            return ["."] * count
        spare, lacking = filled[count:], self.spines[len(tokens) :]
        if len(plain := [token for token in filled if token[0] != "!"]) == count:
            tokens = plain
        elif spare and (spare[0][0] == "!" or set(spare) == {"."}):
            tokens = filled[:count]
        elif line.count("\t") == count - 1 or (
            lacking and all(one.kind != KERN for one in lacking)
        ):
            tokens = tokens + ["."] * len(lacking)
        else:
            raise InputError(f"has {len(filled)} fields where there are {count} spines")
        self._repaired("evened out a ragged line of notes")
        return tokens

    def _read_data(self, line: str, tokens: list[str]) -> None:
        spines, now = self.spines, self.now
        if len(tokens) != len(spines):
            tokens = self._evened(line, tokens)
        timed, step = [], None
        for spine, token in zip(spines, tokens):  # noqa: B905
            if token != "." and spine.kind == KERN:
                sound = sound_of(token)
                if sound.flaw:
                    self._repaired(sound.flaw)
                if sound.length != 0:
                    timed.append((spine, sound))
                    step = step or sound.length
                    if spine.end > now + 1e-6:
                        now = self._wait_for(spine)
        if step:
            self.counts_lines, step = False, None
        elif all(map(_STARLESS.fullmatch, tokens)):
            self._repaired("gave an interpretation the star that it lacks")
            self._read_interpretations([f"*{token}" for token in tokens])
            return
        elif not (step := self._step_without_durations(tokens, timed)):
            self._note_gap(tokens, timed)
            return
        measure, start = len(self.measures) - 1, now - self.bar_line
        if not start:
            self._open_measure()
        for spine, (length, notes, _, _) in timed:
            if spine.held:
                self._release(spine)
            spine.end, track = now + (length or 0), spine.track
            if not notes or spine.is_ossia:
                continue
            track.staff.lead += spine.role + spine.rank
            written = track.staff.unpitched if track.is_percussion else track.staff.notes
            if length:
                for own, pitch, tied, spelling in notes:
                    written.append((measure, start, own or length, pitch, tied, spelling))
            else:
                if not step:
                    self._repaired("held a note that has no duration until the next")
                spine.held = tuple([measure, start, 0.0, *note[1:]] for note in notes)
                written += spine.held
        if self.has_words:
            for spine, token in zip(spines, tokens, strict=True):
                if token != "." and spine.kind in _WORD_SPINES:
                    spine.track.staff.syllables.append((measure, start, token))
        if step:
            self.now = now + step
        else:
            now += 1e-6
            self.now = min([spine.end for spine in spines if spine.end > now], default=self.now)

    def _step_without_durations(
        self, tokens: list[str], timed: list[tuple[Spine, Sound]]
    ) -> float | None:
        """How long a line lasts on which no note says so: as a **recip spine or *tb has it."""
        self.counts_lines |= any(sound.notes for _, sound in timed)
        if self.counts_lines:
            kinds = [spine.kind for spine in self.spines]
            if "**recip" in kinds and (step := length_of(tokens[kinds.index("**recip")])):
                return step
            is_beat = timed or all(
                t == "." for k, t in zip(kinds, tokens, strict=True) if k == KERN
            )
            if self.timebase and is_beat:
                return self.timebase
        self.counts_lines &= not timed
        return None

    def _note_gap(self, tokens: list[str], timed: list[tuple[Spine, Sound]]) -> None:
        own = (
            token for spine, token in zip(self.spines, tokens, strict=True) if spine.kind == KERN
        )
        length = None if timed else next(filter(None, (sound_of(t).doubtful for t in own)), None)
        if timed or length:
            notes = [(spine.track.staff, note) for spine, sound in timed for note in sound.notes]
            self.gaps.append(_Gap(self.line_number, self.now, length, notes))

    def _release(self, spine: Spine) -> None:
        for note in spine.held:
            note[2] = self.now - spine.end
        spine.held = ()

    def _wait_for(self, spine: Spine) -> float:
        """A spine moves on while its note still sounds, so another one has fallen short."""
        self._repaired("let a spine that is short of notes wait")
        if self.now == self.bar_line and len(self.measures) > 1:
            self.measures[-2].length += spine.end - self.now
            self.bar_line = spine.end
        self.now = spine.end
        return self.now

    def _open_measure(self) -> None:
        """At its first notes, since a signature may stand on either side of the bar line."""
        self.measures[-1].signatures = self.signatures
        while self.new_keys:
            if key := (track := self.new_keys.pop()).key:
                track.staff.keys[len(self.measures) - 1] = key

    def _close_measure(self) -> None:
        if self.gaps:
            self._settle_gaps()
        if self.now > self.bar_line:
            self.measures[-1].length, self.bar_line = self.now - self.bar_line, self.now
            self.measures.append(Measure())
            limits.check(len(self.measures), limits.BARS, "bars")

    def _settle_gaps(self) -> None:
        """What has no sure duration takes what its measure lacks, if that is plain."""
        gaps, self.gaps = self.gaps, []
        bar = bar_length(self.signatures[0]) if self.signatures else 0
        lacking = self.bar_line + bar - self.now
        if not (untimed := [gap for gap in gaps if gap.length is None]):
            if lacking < bar and abs(sum(gap.length or 0 for gap in gaps) - lacking) < 0.01:
                self._fill(gaps, lacking, "read a duration that has no pitch as a rest")
            return
        line, time, _, notes = next((gap for gap in untimed[::-1] if gap.notes), untimed[0])
        is_outside = not time or (time == self.now and self.line_number == self.lines[-1][0])
        is_spare = lacking < 0.75 if bar else not notes
        if is_spare or (is_outside and (not notes or self.now > time)):
            self.sheet.repaired(
                "passed over a note or rest that has no duration", f"on line {line}"
            )
        elif bar and (len(untimed) == 1 or (not notes and time == self.now)):
            self._fill(untimed[:1], lacking, "let a note or rest with no duration fill its bar")
        else:
            self.line_number = line
            raise InputError("a note or rest has no duration, and its bar does not show it")

    def _fill(self, gaps: list[_Gap], lacking: float, repair: str) -> None:
        """Give the gaps their time, and move the later notes of the measure."""
        self.sheet.repaired(repair, f"on line {gaps[0].line}")
        if self.now == self.bar_line:
            self._open_measure()
        measure = len(self.measures) - 1
        for gap in reversed(gaps):
            start, length = gap.time - self.bar_line, gap.length or lacking
            for track in self.tracks:
                notes, at = track.staff.notes, len(track.staff.notes)
                while (at := at - 1) >= 0 and notes[at][0] == measure:
                    if notes[at][1] > start - 1e-6:
                        notes[at] = [measure, notes[at][1] + length, *notes[at][2:]]
                self.allowance.spend(len(notes) - at)
            for staff, (_, *sound) in gap.notes:
                staff.notes.append([measure, start, length, *sound])
        self.now += lacking

    def _read_bar_line(self, line: str) -> None:
        token = line.split(None, 1)[0]
        self._close_measure()
        if number := _NUMBER.search(token):
            self.measures[-1].number = int(number[0])
            if len(self.measures) == 2 and self.measures[0].number is None:
                self.measures[0].number = int(number[0]) - 1
        shape = re.sub("[^|!:]", "", token)
        self.measures[-1].starts_repeat |= len(shape) > 1 and shape.endswith(":")
        if len(self.measures) > 1:
            self.measures[-2].double_bar |= len(shape) > 1 or token.startswith("==")
            if shape.startswith(":"):
                self.measures[-2].plays = 2

    def _read_interpretations(self, tokens: list[str]) -> None:
        tokens = [token.strip() for token in tokens]
        if not self.spines and tokens[0].startswith("**"):
            if any(" **" in token for token in tokens):
                raise InputError("has spaces between its fields, where kern needs tabs")
            self.spines = [Spine("", Track()) for _ in tokens[: 3 * limits.TRACKS]]
        if len(tokens) != len(self.spines):
            tokens = self._evened_interpretations(tokens)
        played: set[Track] = set()
        changes_meter = False
        for at, (spine, token) in enumerate(zip(self.spines, tokens, strict=True)):
            if token.startswith("**"):
                self._start_spine(at, token)
            elif token.startswith("*S/"):
                # Of a passage's versions, the one that is played is the first that is no ossia.
                variant = token[3:] != "fin"
                spine.is_ossia = variant and (token == "*S/ossia" or spine.track in played)
                played |= set() if spine.is_ossia else {spine.track}
            elif token in ("*-", "*v"):
                self._release(spine)
                self.last_end = max(self.last_end, spine.end)
            elif token.startswith("*tb"):
                self.timebase = length_of(token) or self.timebase
            elif token == "*thru":
                self.is_expanded = True
            elif spine.kind == KERN and token != "*":
                track = spine.track
                signature = track.signature
                spine.interpret(token, self.now)
                changes_meter |= track.signature != signature
                self.new_keys.add(track)
        if changes_meter:
            if all(spine.end <= self.now for spine in self.spines):
                self._close_measure()
            stated = dict.fromkeys(track.signature for track in self.tracks[::-1])
            self.signatures = list(filter(None, stated))[:8]
        if section := next(filter(None, map(_SECTION.fullmatch, tokens)), None):
            self._read_section(section[1].strip(), section[2])
        self.spines = after_paths(self.spines, tokens)
        self.has_words = any(spine.kind in _WORD_SPINES for spine in self.spines)

    def _evened_interpretations(self, tokens: list[str]) -> list[str]:
        count = len(self.spines)
        self.allowance.spend(2 * count)
        # A star after a space opens a field, since no interpretation is a chord.
        if len(spaced := re.split(r"\s+(?=\*)", "\t".join(tokens))) == count:
            self._repaired("read spaces between interpretations as tabs")
            return spaced
        if _PATHS & set(tokens):
            raise InputError(f"has {len(tokens)} fields where there are {count} spines")
        self._repaired("evened out a ragged line of interpretations")
        # What every field says is meant for every spine.
        return (tokens + [tokens[0] if len(set(tokens)) == 1 else "*"] * count)[:count]

    def _start_spine(self, at: int, kind: str) -> None:
        spine = self.spines[at]
        spine.kind = kind
        if kind == KERN:
            before = next((one.track for one in self.spines[:at][::-1] if one.kind == kind), None)
            if spine.track not in self.tracks:
                place = self.tracks.index(before) + 1 if before in self.tracks else 0
                self.tracks.insert(place, spine.track)
            self.allowance.spend(len(self.tracks) // 10)
            limits.check(len(self.tracks), limits.TRACKS, "tracks")
        elif at:
            spine.track = self.spines[at - 1].track

    def _read_section(self, name: str, expansion: str | None) -> None:
        if expansion is None:
            self._close_measure()
            self.sections.append((name, len(self.measures) - 1))
        elif not name and self.expansion is None:
            self.expansion = list(filter(None, map(str.strip, expansion.split(","))))

    def _playing_order(self, measures: list[Measure]) -> list[int]:
        spans: dict[str, list[int]] = {}
        for (name, first), (_, stop) in pairwise([*self.sections, ("", len(measures))]):
            spans.setdefault(name, []).extend(range(first, stop))
        if self.is_expanded:
            return list(range(len(measures)))
        listed = [name for item in self.expansion or () for name in _sections_in(item, spans)]
        if listed and spans.keys() >= set(listed):
            if listed != self.expansion:
                self.sheet.repairs.append("put commas between the sections of the expansion list")
            limits.check(sum(len(spans[name]) for name in listed), limits.BARS, "bars")
            opening = range(self.sections[0][1])
            return [*opening, *(index for name in listed for index in spans[name])]
        if listed:
            self.sheet.repairs.append(
                "followed the repeat signs, as the expansion list names no real section"
            )
        for name, indices in spans.items():
            # A1 and A2 are the endings of section A.
            if name[-1:] in tuple("1234") and (name[:-1] in spans or not name[:-1]) and indices:
                measures[indices[0]].ending = {int(name[-1])}
        return playing_order(measures)


def _sections_in(item: str, known: dict[str, list[int]]) -> list[str]:
    """An item of an expansion list may be several that lack their commas, as in AA1AA2."""
    for names in ([item], re.split("[ ;.]+", item), re.findall("[A-Z][^A-Z ]*|[^A-Z ]", item)):
        if all(name in known for name in names):
            return names
    return [item]


def _are_fields(words: list[str], spines: list[Spine]) -> bool:
    """Whether they would be a line of music, with one in each spine."""
    own = [word for word, spine in zip(words, spines, strict=False) if spine.kind == KERN]
    return any(sound_of(word).length for word in own) and not any(
        sound_of(word).flaw for word in own
    )
