"""What verify_mean_field says of right fixed points, and of fixed points of a wrong update."""

from measure import print_table
from written_fields import SLIPS

import bayeszoo as bz

SEEDS = 3


def rows():
    for field, slips in SLIPS.items():
        model, q = field()
        statuses = [
            bz.verify_mean_field(model, q, random_seed=seed).status for seed in range(SEEDS)
        ]
        yield field.__name__, "(right)", f"{statuses.count('pass')} of {SEEDS} pass", ""
        for slip in slips:
            (check,) = bz.verify_mean_field(*field(slip)).checks
            worst = "{factor}, {distance:.2g} sds".format(**check.table.iloc[0])
            yield field.__name__, slip, check.status, worst


if __name__ == "__main__":
    print_table(["Model", "Slip", "Verdict", "Farthest factor"], rows())
