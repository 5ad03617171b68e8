"""Rows that show a node but not its parent, whose gaps are integrated out numerically."""
