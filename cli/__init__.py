"""The `bayeszoo` command: thin wrappers over the public interface."""

from .app import main

__all__ = ["main"]
