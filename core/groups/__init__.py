"""Models with a parameter for each group of rows, and how their groups compare."""
