import pymc as pm


def rowwise(model, rows, coords):
    with pm.Model(coords=coords) as program:
        rate = pm.Gamma("rate", alpha=model.shape, beta=model.rate)
        times, events = (pm.Data(name, rows[name], dims="row") for name in ("times", "events"))
        pm.Potential("y", events * pm.math.log(rate) - rate * times)
    return program
