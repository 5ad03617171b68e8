"""Sufficient statistics that several models keep, and that merge."""
