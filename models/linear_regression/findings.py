"""The small tables that follow a regression's summary."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.exhibits import Exhibit


def noise_estimates(posterior: Any) -> Exhibit:
    shape, scale = posterior.shape, posterior.scale
    variances = {
        "maximum likelihood": posterior.maximum_likelihood()["sigma2"],
        "joint mode (MAP)": float(posterior.mode()["sigma2"]),
        "marginal mode": scale / (shape + 1),
        "posterior mean": scale / (shape - 1) if shape > 1 else np.inf,
    }
    table = pd.DataFrame({"sigma2": variances})
    caption = (
        "The MAP estimate of sigma2 is its value at the joint mode of w and sigma2, which lies "
        "below the mode of its own marginal."
    )
    return Exhibit(
        "Estimates of the noise", caption, table=table.assign(sigma=np.sqrt(table.sigma2))
    )
