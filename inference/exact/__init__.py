"""Posteriors found with no sampling."""
