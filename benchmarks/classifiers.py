"""Fitting the classifiers to a million rows, beside scikit-learn; and leave-one-out, in fits."""

from itertools import pairwise

import numpy as np
import pandas as pd
from measure import best_seconds, print_speeds, print_table, speed_row
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import bayeszoo as bz

ROWS, COLUMNS, CLASSES, STATES = 1_000_000, 50, 3, 5


def measurements(rows, columns, classes=CLASSES):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=rows)
    features = {f"x{j}": rng.normal(labels * rng.normal(), 1) for j in range(columns)}
    return pd.DataFrame(features), labels


def categories(rows, columns):
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASSES, size=rows)
    features = {f"x{j}": rng.binomial(STATES - 1, (labels + 2) / 6) for j in range(columns)}
    return pd.DataFrame(features), labels


def gaussian_fits():
    features, labels = measurements(ROWS, COLUMNS)
    table = features.assign(y=labels)
    peer = best_seconds(lambda: QuadraticDiscriminantAnalysis().fit(features, labels), 2)
    models = [bz.GaussianClassifier("y", covariance=x) for x in ("full", "shared", "diagonal")]
    ours = max(best_seconds(lambda model=model: model.fit(table)) for model in models)
    return speed_row("Gaussian classifier, the slowest covariance", ours, "QDA", peer, 8)


def naive_bayes_fit(kind):
    features, labels = categories(ROWS, COLUMNS)
    if kind == "text":
        words = pd.array([f"state {s}" for s in range(STATES)], dtype="str")
        features = pd.DataFrame({name: words.take(codes) for name, codes in features.items()})
    table = features.assign(y=labels)
    ours = best_seconds(lambda: bz.NaiveBayes("y", states=list(features)).fit(table), 2)
    pipeline = make_pipeline(OrdinalEncoder(), CategoricalNB())
    peer = best_seconds(lambda: pipeline.fit(features, labels), 1)
    work = f"Naive Bayes on {kind}"
    return speed_row(work, ours, "CategoricalNB", peer, 1)


def leave_one_out(rows=100_000, columns=10):
    jobs = {}
    for classes in (CLASSES, 10):
        features, labels = measurements(rows, columns, classes)
        for kind in ("shared", "full", "diagonal"):
            work = f"Gaussian classifier, {kind} covariance, {classes} classes"
            jobs[work] = bz.GaussianClassifier("y", covariance=kind), features.assign(y=labels)
    jobs["Normal, one column in 10 groups"] = bz.Normal("x0", by="y"), features.assign(y=labels)
    features, labels = categories(rows, columns)
    model = bz.NaiveBayes("y", states=list(features))
    jobs[f"Naive Bayes, {CLASSES} classes"] = model, features.assign(y=labels)
    counts = pd.DataFrame({"count": features["x0"], "hit": features["x1"] > 1, "y": labels})
    bags = {share: {True: share, False: 1 - share} for share in (0.1, 0.3, 0.5, 0.7, 0.9)}
    chain = list(pairwise(features))
    jobs["Beta-binomial, 3 groups"] = bz.BetaBinomial("hit", by="y"), counts
    jobs["Gamma-Poisson, 3 groups"] = bz.GammaPoisson("count", by="y"), counts
    jobs["Five hypotheses"] = bz.Hypotheses("hit", bags), counts
    jobs["Bayes net, a chain"] = bz.BayesNet(chain), features
    jobs["Ridge"] = bz.Ridge("x0 ~ .", 1.0), measurements(rows, columns)[0]
    for work, (model, table) in jobs.items():
        posterior = model.fit(table)
        fit = best_seconds(lambda model=model, table=table: model.fit(table), 10)
        loo = best_seconds(lambda posterior=posterior, table=table: posterior.loo(table), 10)
        yield work, loo / fit


if __name__ == "__main__":
    print_speeds([gaussian_fits(), naive_bayes_fit("integers"), naive_bayes_fit("text")])
    print()
    print_table(["100,000 × 10", "Fits"], [(work, f"{fits:.1f}") for work, fits in leave_one_out()])
