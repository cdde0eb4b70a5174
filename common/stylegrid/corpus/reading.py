"""From paths to a Corpus."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import mido
import numpy as np

from stylegrid.corpus.corpus import Corpus, Facts, Piece
from stylegrid.errors import InputError, describe
from stylegrid.music.melody import Melody

READER_VERSION = 1

_log = logging.getLogger(__name__)
_LETTERS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


def read_corpus(path: Path, *, keys: str = "auto", jobs: int | None = None) -> Corpus:
    """The labelled melodies of a folder with one subfolder per style."""
    if not path.is_dir():
        raise InputError(f"{path}: no such folder")
    corpus = read_files([path], keys=keys, jobs=jobs)
    if len(corpus.styles) < 2:
        raise InputError(f"{path}: needs two styles or more, each in its own subfolder")
    for style in corpus.styles:
        if sum(piece.style == style for piece in corpus.pieces) < 2:
            raise InputError(f"{path}: the style {style} has one file, and needs two or more")
    return corpus


def read_files(paths: Sequence[Path], *, keys: str = "auto", jobs: int | None = None) -> Corpus:
    """The melodies of any files and folders, labelled or not."""
    pieces, rows = [], []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        for file in sorted(path.rglob("*.mid")) if path.is_dir() else [path]:
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            style = name.split("/")[0] if "/" in name else ""
            facts: Facts = dict.fromkeys(["track", "channel", "track_name", "choice", "confidence"])
            facts |= dict.fromkeys(["key", "key_source", "meter", "bars", "notes", "group"])
            facts |= {"file": name, "style": style, "skipped": None}
            facts |= {"repairs": [], "copies": [], "remarks": []}
            try:
                melody, key = _read(file)
            except Exception as error:
                facts["skipped"] = describe(error)
                _log.warning("skipped %s: %s", name, facts["skipped"])
            else:
                facts |= {"key": key, "key_source": "file", "meter": "4/4"}
                facts |= {"bars": melody.bars, "notes": len(melody)}
                pieces.append(Piece(name, style, name, melody))
            rows.append(facts)
    return Corpus(tuple(sorted(pieces, key=lambda piece: piece.name)), tuple(rows))


def _read(file: Path) -> tuple[Melody, str]:
    midi, key, notes = mido.MidiFile(file), "C", []
    for track in midi.tracks:
        tick, held = 0, {}
        for event in track:
            tick += event.time
            pulse = (24 * tick + midi.ticks_per_beat) // (2 * midi.ticks_per_beat)
            if event.type == "key_signature":
                key = event.key
            elif event.type == "note_on" and event.velocity:
                held[event.note] = pulse
            elif event.type in ("note_on", "note_off") and event.note in held:
                notes.append((held.pop(event.note), pulse, event.note))
    onset, end, pitch = np.array(sorted({n[0]: n for n in notes}.values()), np.int64).T
    duration = np.maximum(np.minimum(end, np.append(onset[1:], end[-1])) - onset, 1)
    onset = onset - onset[0] // 48 * 48
    bars = math.ceil((onset[-1] + duration[-1]) / 48)
    tonic = np.full(len(onset), (_LETTERS[key[0]] + key.count("#") - key.count("b")) % 12)
    minor = np.full(len(onset), key.endswith("m"))
    grid = np.arange(bars + 1) * 48.0, np.full(bars, 12.0)
    return Melody(onset, duration, pitch, tonic, minor, *grid), key
