"""Kernels, and the chains that they make."""
