"""What verify_mean_field says of right fixed points, and of fixed points of a wrong update."""

from measure import print_table
from written_fields import SLIPS

import bayeszoo as bz


def rows():
    for field, slips in SLIPS.items():
        for slip in (None, *slips):
            (check,) = bz.verify_mean_field(*field(slip)).checks
            yield (
                field.__name__,
                slip or "(right)",
                check.status,
                ", ".join(check.details["off"][:3]),
            )


if __name__ == "__main__":
    print_table(["Model", "Slip", "Verdict", "Factors named"], rows())
