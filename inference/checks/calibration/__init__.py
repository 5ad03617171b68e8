"""Simulation-based calibration: a truth from the prior ranks uniformly in its posterior."""
