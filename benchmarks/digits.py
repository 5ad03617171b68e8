"""Correct digits on NIST's linear regression sets, under the reference prior.

python benchmarks/digits.py [FOLDER], where FOLDER holds the sets as CSV and certified.json.
"""

import json
import sys
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from measure import print_table

import bayeszoo as bz

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "nist"
STATED_TARGETS = {"Filip": 7, "Longley": 12}


def digits(values, certified):
    """The correct significant digits of the worst value, or its decimals if 0 is certified."""
    errors = [
        abs(Decimal(float(value)) - Decimal(text)) / (abs(Decimal(text)) or 1)
        if np.isfinite(value)
        else 1
        for value, text in zip(values, certified, strict=True)
    ]
    return abs(np.log10(np.clip(float(max(errors)), 1e-15, 1)))


def formula(facts):
    degree = facts["polynomial_degree"]
    terms = "." if degree in (None, 1) else f"poly(x, {degree}, raw=True)"
    return f"y ~ {terms}" + ("" if facts["intercept"] else " - 1")


def statsmodels_qr(table, facts):
    X = table.drop(columns="y").to_numpy(dtype=float)
    if facts["polynomial_degree"]:
        X = X ** np.arange(1, facts["polynomial_degree"] + 1)
    return sm.OLS(table["y"], sm.add_constant(X) if facts["intercept"] else X).fit(method="qr")


def row(folder, name, facts, recorded):
    path = folder / f"{name}.csv"
    post = bz.LinearRegression(formula(facts), prior="reference").fit(path)
    weights = post.estimate("map")["w"]
    # NIST's standard error is the scale of the Student-t marginal, which is less than its sd.
    df = facts["residual_df"]
    errors = post.summary()["sd"].to_numpy()[:-1] * np.sqrt(max(df - 2, 0) / df)
    if df <= 2:
        errors = [post.marginal(label).kwds["scale"] for label in post.summary().index[:-1]]
    peer = statsmodels_qr(pd.read_csv(path, float_precision="round_trip"), facts)
    ours = digits(weights, facts["estimates"]), digits(errors, facts["standard_deviations"])
    theirs = digits(peer.params, facts["estimates"]), digits(peer.bse, facts["standard_deviations"])
    target = STATED_TARGETS.get(name, recorded["sm_qr"] - 1)
    met = "met" if ours[0] >= target and ours[1] >= 7 else "missed"
    figures = (ours[0], theirs[0], ours[1], theirs[1])
    return name, *(f"{each:.1f}" for each in figures), f"{target:.1f} and 7: {met}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_FOLDER
    certified = json.loads((folder / "certified.json").read_text())["linear"]
    recorded = json.loads((folder / "digits_measured.json").read_text())
    print_table(
        ["Set", "Coefficients", "statsmodels QR", "Standard errors", "statsmodels QR", "Target"],
        [row(folder, name, facts, recorded[name]) for name, facts in certified.items()],
    )
