"""One module a command, each with a click `command`. `groups.py` gives it its place in the help."""
