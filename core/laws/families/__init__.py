"""Conjugate families, each written once. No `program.py` may import them."""
