"""Sampling PyMC models, and checking claims about their posteriors."""
