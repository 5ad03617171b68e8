"""Formulas in formulaic's notation, turned into design matrices without running any Python.

Text is read into factors (`syntax`, `expressions`), multiplied out into terms (`terms`), given its
levels and transform states by passes over a table (`learning`), and kept as a `Design`.
"""
