"""The fitted curve, or the ratios."""

from ...core.glm.figures import exhibits

__all__ = ["exhibits"]
