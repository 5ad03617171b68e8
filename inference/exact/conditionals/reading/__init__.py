"""From a PyMC model to its log density in index notation."""
