"""Bayes nets on rows with gaps: CPU time, stated errors, and true errors where a sum gives them.

python benchmarks/network_gaps.py [ALARM.bif]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import duration, print_table
from scipy import stats

import bayeszoo as bz

ALARM = Path(__file__).resolve().parents[2] / "shared" / "data" / "bn" / "alarm.bif"


def survey(rows, rng):
    """Only smokers are asked how much and which brand."""
    age = rng.integers(3, size=rows)
    smokes = rng.random(rows) < 0.15 + 0.1 * age
    amount, brand = rng.binomial(2, 0.3 + 0.1 * age), rng.integers(2, size=rows)
    asked = pd.DataFrame({"amount": amount, "brand": brand})[smokes]
    return pd.DataFrame({"age": age, "smokes": smokes}).join(asked)


def true_error(posterior, rows, rng):
    """Of the table of amounts in "amount->smokes", by weighting draws under the reversed arrow."""
    seen = rows["amount"].value_counts().sort_index().to_numpy()
    unseen = rng.multinomial(len(rows) - seen.sum(), stats.dirichlet([1] * 3).rvs(400_000, rng))
    shares = (seen + unseen + 1) / (len(rows) + 3)
    means = np.average(shares, axis=0, weights=1 / shares.prod(axis=1))
    found = posterior.summary().iloc[:3]
    return (abs(found["mean"] - means) / found["sd"]).max()


def line(title, model, rows, node):
    start = time.process_time()
    posterior = model.fit(rows)
    try:
        errors = f"{posterior.error:.3f}", f"{posterior.log_evidence_error:.2f}"
    except bz.InputError:
        return [title, duration(time.process_time() - start), "refused", "", ""]
    seconds = duration(time.process_time() - start)
    gap = posterior.query(node, draws=0)["probability"] - rows[node].value_counts(normalize=True)
    if model.nodes == ("amount", "smokes") and model.equivalent_sample_size is None:
        truth = true_error(posterior, rows, np.random.default_rng(0))
        errors = f"{errors[0]} (true: {truth:.3f})", errors[1]
    return [title, seconds, *errors, f"{gap.abs().max():.4f}"]


def lines(path):
    rng = np.random.default_rng(0)
    for edges, count, size in [
        ("amount->smokes", 1_000, None),
        ("amount->smokes", 1_000_000, None),
        ("amount->smokes", 1_000, 1),
        ("amount->smokes", 10_000, 1),
        ("age->amount->smokes", 10_000, None),
        ("age->amount->smokes, age->smokes", 10_000, None),
        ("amount->smokes, brand->smokes", 10_000, None),
    ]:
        model = bz.BayesNet(edges, equivalent_sample_size=size)
        title = f"`{edges}`, {count:,} rows" + ", BDeu" * bool(size)
        yield line(title, model, survey(count, rng), "smokes")
    network = bz.read_bif(path)
    rows = network.simulate(2_000, rng)
    rows = rows.mask(rng.random(rows.shape) < 0.1).fillna({"BP": rows["BP"]})
    yield line("alarm, 2,000 rows, 10% gaps", bz.BayesNet(network, network.states), rows, "BP")


if __name__ == "__main__":
    header = ["Net", "CPU time", "Error of means, sds", "Of the log evidence", "Of a seen share"]
    print_table(header, lines(Path(sys.argv[1]) if len(sys.argv) > 1 else ALARM))
