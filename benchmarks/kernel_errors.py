"""How often verify_kernel accuses a right step."""

from measure import print_table
from written_samplers import CASES

import bayeszoo as bz

VERDICTS, SIMULATIONS, STEPS = 20, 300, 1
# A rate that this many verdicts can measure.
RATE = 0.2


def row(case):
    model, step = case.model(), case.step()
    options = {"simulations": SIMULATIONS, "steps": STEPS, "false_alarm_rate": RATE}
    verdicts = [
        bz.verify_kernel(model, step, random_seed=seed, **options) for seed in range(VERDICTS)
    ]
    statuses = [verdict.status for verdict in verdicts]
    return case.name, statuses.count("fail"), statuses.count("inconclusive")


if __name__ == "__main__":
    header = [f"Right step, {VERDICTS} verdicts", f"Fail at {RATE}", "Inconclusive"]
    print_table(header, map(row, CASES))
