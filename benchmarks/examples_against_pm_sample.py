"""Sampling and verifying every example, against a script that only calls pm.sample on them.

Each side runs twice as a process of its own: with empty compiler caches, and again with the
caches that its first run filled. Most of the time goes to the plain script. Model names as
arguments restrict both sides to those models' examples.
"""

import os
import sys
import tempfile

from measure import print_speeds, run_process, speed_row

import bayeszoo as bz
from bayeszoo.models import find_model, model_names


def examples(names):
    for name in names or model_names():
        for example in find_model(name).examples():
            yield example.model, example.load()


def ours(names):
    for model, table in examples(names):
        bz.verify(model.to_pymc(table), model.fit(table), random_seed=0).raise_for_status()


def plain(names):
    import pymc as pm

    for model, table in examples(names):
        pm.sample(model=model.to_pymc(table), random_seed=0, quiet=True)


SIDES = {"--ours": ours, "--plain": plain}


def cold_and_warm(side, names):
    with tempfile.TemporaryDirectory() as folder:
        caches = {"PYTENSOR_FLAGS": f"base_compiledir={folder}", "NUMBA_CACHE_DIR": folder}
        command = [sys.executable, "-W", "ignore", __file__, side, *names]
        return [run_process(command, env=os.environ | caches)[0] for _ in range(2)]


def compare(names):
    (cold, warm), (plain_cold, plain_warm) = (cold_and_warm(side, names) for side in SIDES)
    work = f"Sampling and verifying {len(list(examples(names)))} examples"
    print_speeds(
        [
            speed_row(f"{work}, warm", warm, "pm.sample alone", plain_warm, 2),
            speed_row(f"{work}, cold", cold, "pm.sample alone", plain_cold),
        ]
    )


if __name__ == "__main__":
    arguments = sys.argv[1:]
    if arguments and arguments[0] in SIDES:
        SIDES[arguments[0]](arguments[1:])
    else:
        compare(arguments)
