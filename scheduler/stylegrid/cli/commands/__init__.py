"""One module per command, named after it, with a click command called `command`.

`--help` imports them all, so each imports the code that does its work only when it runs.
"""
