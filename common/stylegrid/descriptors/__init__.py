"""From melodies to a table of segments by descriptors."""
