"""The command line. `--help` imports every command, so their work is imported lazily."""
