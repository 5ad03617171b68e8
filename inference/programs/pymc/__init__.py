"""PyMC models as programs."""
