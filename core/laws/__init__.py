"""Normalised distributions over named variables, and the conjugate families."""
