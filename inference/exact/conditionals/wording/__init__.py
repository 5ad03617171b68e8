"""Formulas as a book would print them, in plain text and in LaTeX."""
