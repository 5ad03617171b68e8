"""Slips planted in hand-written samplers of models with no closed form, and what catches them."""

import numpy as np
from arviz_stats.base import array_stats
from measure import print_table
from written_samplers import CASES

import bayeszoo as bz


@np.errstate(all="ignore")
def diagnostics_object(draws):
    """By the usual rule: R-hat over 1.01, or a bulk ESS under 400, in a continuous variable."""
    axes = {"chain_axis": 0, "draw_axis": 1}
    return any(
        not (
            np.max(array_stats.rhat(x, **axes)) <= 1.01
            and np.min(array_stats.ess(x, **axes)) >= 400
        )
        for x in draws.values()
        if x.dtype.kind == "f"
    )


def row(case, model, slip, seed):
    (draws,) = case.runs(1, np.random.default_rng(seed), slip)
    from_draws = bz.verify(model, draws=draws, random_seed=seed).status
    # Right steps run to the end, and are left to kernel_errors.py.
    from_step = bz.verify_kernel(model, case.step(slip), random_seed=seed).status if slip else ""
    warning = "warn" if diagnostics_object(draws) else "quiet"
    return case.name, slip or "(right)", from_draws, from_step, warning


def rows(found):
    for case in CASES:
        model = case.model()
        for slip in (None, *case.slips):
            found.append(row(case, model, slip, seed=len(found)))
            yield found[-1]


def totals(title, found):
    _, _, *columns = zip(*found, strict=True)
    return f"{len(found)} {title}", *(each.count("fail") + each.count("warn") for each in columns)


if __name__ == "__main__":
    judges, found = ["verify, 4 × 1,000 draws", "verify_kernel", "R-hat and ESS"], []
    print_table(["Sampler", "Slip", *judges], rows(found))
    print()
    slips = totals("slips", [each for each in found if each[1] != "(right)"])
    right = totals("right samplers", [each for each in found if each[1] == "(right)"])
    print_table(["Objects to", *judges], [slips, (*right[:2], "", right[3])])
