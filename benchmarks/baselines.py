"""Choosing k against GridSearchCV, and memory on 100,000 rows. Takes two minutes.

python benchmarks/baselines.py [speed | memory]
"""

import sys
import time

import numpy as np
from measure import duration, print_speeds, print_table, run_process, speed_row
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from bayeszoo import baselines


def timed(estimator, X, y):
    start = time.perf_counter()
    estimator.fit(X, y)
    return time.perf_counter() - start


def speed():
    X, y = make_classification(20_000, 8, n_informative=6, flip_y=0.1, random_state=0)
    ks = list(range(1, 51))
    ours = baselines.KNNClassifier(ks, standardize=False, cv=10)
    peer = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}, cv=10)
    with threadpool_limits(1):
        our_seconds, peer_seconds = timed(ours, X, y), timed(peer, X, y)
    work = "Choosing k from 1 to 50, 10 folds, 20,000 × 8"
    print_speeds([speed_row(work, our_seconds, "GridSearchCV", peer_seconds, 10)])
    gap = np.abs(1 - ours.validation_error_ - peer.cv_results_["mean_test_score"]).max()
    print(
        f"\nbayeszoo chose k = {ours.k_} and GridSearchCV k = {peer.best_params_['n_neighbors']}; "
        f"their validation errors differ by at most {gap:.1g}.\n"
    )


WORK = {
    "KNNClassifier(50), 4 columns": "KNNClassifier(50).fit(X, X[:, 0] > 0).predict_proba(new)",
    "KNNDensity(50), 4 columns": "KNNDensity(50).fit(X).score_samples(new)",
    "KernelDensity(), 4 columns": "KernelDensity().fit(X).score_samples(new)",
}
SETUP = """
import numpy as np
from bayeszoo.baselines import *
X, new = np.random.default_rng(0).normal(size=(2, 100_000, 4))
"""


def memory():
    rows = []
    for work, code in WORK.items():
        seconds, megabytes = run_process([sys.executable, "-c", SETUP + code])
        target = f"1 GB: {'met' if megabytes < 1_000 else 'missed'}"
        rows.append((work, duration(seconds), f"{megabytes:.0f} MB", target))
    print_table(["Fit to 100,000 rows, evaluate 100,000", "Time", "Peak memory", "Target"], rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "memory"]:
        {"speed": speed, "memory": memory}[part]()
