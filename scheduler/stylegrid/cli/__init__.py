"""The command line. `--help` imports every command, so each imports its work only when it runs."""
