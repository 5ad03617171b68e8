"""Ridge's posterior is that of a regression with known noise, on a few more rows."""

from typing import Any

import numpy as np

from ...core.types import Array
from ..linear_regression.exact import KnownNoisePosterior


class RidgePosterior(KnownNoisePosterior):
    """w ~ N((XᵀX + λI)⁻¹Xᵀy, σ² (XᵀX + λI)⁻¹), where I has a 0 for a free intercept.

    Each penalised weight adds the made-up row √λ w = 0, whose squared error is its penalty.
    QR solves the rows and these together, so XᵀX + λI is never formed. The noise σ scales the
    covariance and leaves the mode alone.
    """

    @staticmethod
    def penalty_rows(model: Any) -> tuple[Array, Array]:
        penalties = np.full(len(model.design.labels), float(model.penalty))
        if model.has_free_intercept:
            penalties[0] = 0
        root = np.sqrt(penalties)
        return root if model.is_wide else np.diag(root), np.zeros(len(root))
