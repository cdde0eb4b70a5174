"""Generated piano performances."""

import mido
import numpy as np


def performed(rng, touch=0, seconds=30):
    """Rows of start, end, pitch and velocity, and the pedal's rows of second and depth.

    All players play the same kind of music, but a higher `touch` plays it louder.
    """
    notes, pedal, now, pitch = [], [], 1.5, 72
    while now < seconds:
        gap = rng.choice([0.2, 0.2, 0.4]) * rng.uniform(0.8, 1.2)
        pitch = int(np.clip(pitch + rng.integers(-4, 5), 62, 88))
        for own in [pitch, *(rng.choice(20, 2, replace=False) + 40)][: rng.choice([1, 3])]:
            start = now + rng.uniform(0, 0.02)
            velocity = int(rng.normal(50 + 14 * touch, 8))
            notes.append((start, start + gap * rng.uniform(0.4, 0.7), own, velocity))
        if rng.random() < 0.3:
            pedal += [(now + 0.05, 127), (now + gap, 0)]
        now += gap
    return np.array(notes), np.array(pedal)


def write_performance(path, notes, pedal=(), bpm=120, ticks_per_beat=500):
    """Times are rounded to milliseconds first, so that any fine enough header holds them whole."""
    events = [(at, mido.Message("control_change", control=64, value=int(to))) for at, to in pedal]
    for start, end, pitch, velocity in notes:
        events.append((start, mido.Message("note_on", note=int(pitch), velocity=int(velocity))))
        events.append((end, mido.Message("note_off", note=int(pitch))))
    track, now = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm))]), 0
    for second, message in sorted(events, key=lambda event: event[0]):
        tick = round(round(second, 3) * bpm / 60 * ticks_per_beat)
        track.append(message.copy(time=tick - now))
        now = tick
    path.parent.mkdir(parents=True, exist_ok=True)
    mido.MidiFile(tracks=[track], ticks_per_beat=ticks_per_beat).save(path)
    return path


def write_performances(folder, players=("soft", "loud"), files=8, seed=0):
    rng = np.random.default_rng(seed)
    for touch, player in enumerate(players):
        for number in range(files):
            write_performance(folder / player / f"{number:02}.mid", *performed(rng, touch))
    return folder
