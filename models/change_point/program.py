"""The change point in PyMC."""

from typing import Any

import numpy as np
import pymc as pm

from ...core.types import Coords, Rows


def rowwise(model: Any, rows: Rows, coords: Coords) -> pm.Model:
    moments = np.unique(rows["times"])
    with pm.Model(coords=coords) as program:
        prior = {key: pm.Data(f"prior_{key}", number) for key, number in model.prior.items()}
        # The new regime may start at any time but the first. A longer wait before it is likelier.
        waits = moments[1:] - moments[:-1]
        change = pm.Categorical("change", p=waits / waits.sum())
        if model.family == "normal":
            sigma2 = pm.InverseGamma("sigma2", alpha=prior["shape"], beta=prior["scale"])
            law, given = pm.Normal, (prior["mean"], pm.math.sqrt(sigma2 / prior["precision"]))
        elif model.family == "binomial":
            law, given = pm.Beta, (prior["a"], prior["b"])
        else:
            law, given = pm.Gamma, (prior["shape"], prior["rate"])
        before, after = law("before", *given), law("after", *given)

        step = pm.Data("step", moments.searchsorted(rows["times"]), dims="row")
        level = pm.math.switch(step > change, after, before)
        values = pm.Data("values", rows["values"], dims="row")
        if model.family == "normal":
            pm.Normal("y", level, pm.math.sqrt(sigma2), observed=values, dims="row")
            return program
        sizes = pm.Data("sizes", rows["sizes"], dims="row")
        if model.family == "binomial":
            pm.Binomial("y", n=sizes.astype("int64"), p=level, observed=values, dims="row")
        else:
            pm.Poisson("y", level * sizes, observed=values, dims="row")
    return program
