"""From a file to a Melody: MIDI, scores, the melody track, key and meter."""
