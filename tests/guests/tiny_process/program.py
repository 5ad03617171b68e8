import numpy as np
import pymc as pm


def rowwise(model, rows, coords):
    x = rows[model.place][:, None]
    with pm.Model(coords=coords) as program:
        kernel = pm.gp.cov.ExpQuad(1, model.length_scale) + pm.gp.cov.WhiteNoise(1e-3**0.5)
        f = pm.MvNormal("f", np.zeros(len(x)), kernel(x), dims="row")
        pm.Normal("y", f, model.noise_sd, observed=rows[model.target], dims="row")
    return program
