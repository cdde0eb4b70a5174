"""What is worked out from the notes: bars, keys, the melody and its top line."""
