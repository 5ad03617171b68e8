"""Whether an estimated covariance can be predicted from."""

import numpy as np

from ...core.classifiers.features import undetermined
from ...core.types import Array


def require_invertible(Sigma: Array, kind: str, label: str | None) -> None:
    """Judged on correlations, so that units do not matter."""
    sd = np.sqrt(np.diag(Sigma))
    if not np.all((sd > 0) & np.isfinite(sd)) or np.linalg.cond(Sigma / np.outer(sd, sd)) > 1e13:
        whose = "the shared covariance" if label is None else f"the covariance of {label!r}"
        causes = "constant or collinear features, or too few rows"
        raise undetermined(kind, f"{whose} is singular, from {causes}")
