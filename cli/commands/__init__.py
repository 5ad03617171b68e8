"""One module a command, each with a click `command` and the `GROUP` that lists it in the help."""
