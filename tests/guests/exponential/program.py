import pymc as pm


def rowwise(model, rows, coords):
    with pm.Model(coords=coords) as program:
        rate = pm.Gamma("rate", alpha=model.shape, beta=model.rate)
        pm.Exponential("y", rate, observed=pm.Data("times", rows["times"], dims="row"), dims="row")
    return program


def collapsed(model, statistics, coords):
    with pm.Model(coords=coords) as program:
        rate = pm.Gamma("rate", alpha=model.shape, beta=model.rate)
        pm.Potential("likelihood", statistics.count * pm.math.log(rate) - statistics.total * rate)
    return program
