"""Simulation-based calibration of the beta-binomial with NUTS, against simuk."""

import logging

import numpy as np
import pymc as pm
import simuk
from measure import best_seconds, print_speeds, speed_row

import bayeszoo as bz

RUNS = 500
# simuk compiles the model anew for each run, so a few runs show its cost, after one to warm up.
PEER_RUNS = 10
TRIALS = np.full(10, 20)


def ours():
    model = bz.BetaBinomial("successes", trials="trials")
    bz.calibrate(model, {"trials": TRIALS}, RUNS, random_seed=0).raise_for_status()


def peer(runs):
    with pm.Model() as program:
        pm.Binomial("successes", TRIALS, pm.Beta("theta", 1, 1), observed=TRIALS // 2)
    # The same work a run as calibrate does.
    settings = {"draws": 500, "tune": 200, "chains": 1, "quiet": True}
    study = simuk.SBC(
        program, num_simulations=runs, sample_kwargs=settings, seed=0, progress_bar=False
    )
    study.run_simulations()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    peer(1)
    theirs = best_seconds(lambda: peer(PEER_RUNS), repeats=1) / PEER_RUNS
    work = f"One of {RUNS} NUTS calibration runs, beta-binomial"
    print_speeds([speed_row(work, best_seconds(ours, repeats=1) / RUNS, "simuk", theirs, 20)])
