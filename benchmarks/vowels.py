"""Plug-in and Bayesian classifiers on Deterding's vowels.

python benchmarks/vowels.py FOLDER

FOLDER holds vowel_train.csv and vowel_test.csv, with the columns y and x.1 to x.10, as in
Hastie, Tibshirani and Friedman's Elements of Statistical Learning.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table

import bayeszoo as bz
from bayeszoo.baselines import KNNClassifier

PUBLISHED = {("shared", "ml"): "56%", ("full", "ml"): "53%"}

if len(sys.argv) != 2:
    sys.exit(__doc__)
train, test = (pd.read_csv(Path(sys.argv[1], f"vowel_{part}.csv")) for part in ("train", "test"))


def errors(labels):
    wrong = np.sum(labels != test.y)
    return f"{wrong} ({wrong / len(test):.0%})"


rows = []
for covariance in ("shared", "full", "diagonal"):
    posterior = bz.GaussianClassifier("y", covariance=covariance).fit(train)
    for plug_in, kind in (("ml", "plug-in"), (None, "Bayesian predictive")):
        predicted = posterior.predict(test, plug_in=plug_in)
        of_truth = [predicted.at[row, f"p_{label}"] for row, label in test.y.items()]
        published = PUBLISHED.get((covariance, plug_in), "")
        score = f"{np.log(of_truth).mean():.2f}"
        rows.append((f"{covariance} covariance, {kind}", errors(predicted.label), published, score))
nearest = KNNClassifier(1, standardize=False).fit(train.drop(columns="y"), train.y)
rows.append(("1 nearest neighbour", errors(nearest.predict(test.drop(columns="y"))), "202", ""))
print_table(["Classifier", f"Errors of {len(test)}", "Published", "Log score"], rows)
