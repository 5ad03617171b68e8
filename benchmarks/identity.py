"""The time of the identity check once PyMC is imported, beside that of compiling the model's logp.

python benchmarks/identity.py
"""

from functools import partial

from measure import best_seconds, duration, print_table

import bayeszoo as bz
from bayeszoo.models import find_model, model_names

SMALL = 10
"""A model with at most this many scalars is to be checked within a second."""


def row(name):
    example = find_model(name).examples()[0]
    table = example.load()
    posterior, program = example.model.fit(table), example.model.to_pymc(table)
    check = partial(bz.verify, program, posterior, checks="identity")
    ours = best_seconds(lambda: check().raise_for_status(), repeats=1)
    peer = best_seconds(lambda: program.compile_logp()(program.initial_point()), repeats=1)
    scalars = len(posterior.summary())
    goal = f"1 s: {'met' if ours < 1 else 'missed'}" if scalars <= SMALL else ""
    return example.slug, scalars, duration(ours), duration(peer), goal


if __name__ == "__main__":
    assert bz.verify  # Loads PyMC.
    header = ["Example", "Scalars", "Identity check", "PyMC's compile_logp and one call", "Target"]
    print_table(header, map(row, model_names()))
