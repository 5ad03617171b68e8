"""How well each form of calibrate sees a wrong width."""

import numpy as np
import pymc as pm
from calibration_errors import SEEDS, normal_mean, verdicts
from measure import print_table

import bayeszoo as bz

VERDICTS = 10
WIDTHS = {
    "Prior variance doubled": normal_mean(prior=2),
    "Right, autocorrelation 0.9": normal_mean(0.9, (1000,)),
    "Sd 10% too small": normal_mean(width=0.9),
}


def width_row(name):
    with pm.Model() as program:
        pm.Normal("y", pm.Normal("mean"), 1, observed=np.zeros(5))

    def sampler(data, rng):
        return WIDTHS[name][1](data["y"], rng)

    by_program = [
        bz.calibrate(program, sampler, 200, random_seed=next(SEEDS)) for _ in range(VERDICTS)
    ]
    forms = verdicts(WIDTHS[name], VERDICTS, 200, 0.001), by_program
    failures = [sum(each.status == "fail" for each in form) for form in forms]
    return name, *failures, f"{np.median([each.detectable_width for each in by_program]):.0%}"


if __name__ == "__main__":
    header = [f"{VERDICTS} verdicts of 200 simulations", "Fail, with a simulator"]
    print_table([*header, "Fail, with a program", "Width that it states"], map(width_row, WIDTHS))
