"""Joint log densities to evaluate, wherever they were written."""
