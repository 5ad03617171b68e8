"""How often verify accuses the zoo's examples, which are right, after really sampling them.

python benchmarks/false_alarms_nuts.py [SLUG ...]; about 25 minutes for all the examples.
"""

import sys
from collections import Counter
from functools import cache

from measure import print_table

import bayeszoo as bz
from bayeszoo.inference.calls import sample as sampling
from bayeszoo.inference.calls import verify
from bayeszoo.models import find_model, model_names

EXAMPLES = {each.slug: each for name in model_names() for each in find_model(name).examples()}
COLUMNS = ["Runs", "Sampled longer", "pass", "inconclusive", "fail"]

# An example's graphs are built once, and serve all of its runs.
sampling.Unconstrained = cache(sampling.Unconstrained)
bound = cache(verify.as_program)
verify.as_program = lambda program, like: bound(program)


def runs_for(scalars):
    """About the same time for each example."""
    return 120 if scalars <= 2 else 60 if scalars <= 10 else 25


def tally(example):
    table = example.load()
    posterior, program = example.model.fit(table), example.model.to_pymc(table)
    scalars, count = len(posterior.summary()), Counter()
    # Distinct seeds, so that examples of one shape do not share their luck.
    first = int.from_bytes(example.slug.encode()) % 999_983 * 1000
    for seed in range(first, first + runs_for(scalars)):
        verdict = bz.verify(program, posterior, checks="mcmc", random_seed=seed)
        count.update(["Runs", verdict.status])
        count["Sampled longer"] += verdict.checks[0].details["runs"] > 1
        if verdict.status != "pass":
            print(f"{example.slug}, seed {seed}: {verdict}", file=sys.stderr)
    return "Gibbs" if program.discrete_value_vars else "NUTS", scalars, count


def rows(slugs):
    nuts = Counter()
    for slug in slugs:
        sampler, scalars, count = tally(EXAMPLES[slug])
        nuts.update(count if sampler == "NUTS" else {})
        yield [slug, sampler, scalars, *(count[column] for column in COLUMNS)]
    yield ["All by NUTS", "", "", *(f"{nuts[column]:,}" for column in COLUMNS)]


if __name__ == "__main__":
    header = ["Example", "Sampler", "Scalars", *map(str.capitalize, COLUMNS)]
    print_table(header, rows(sys.argv[1:] or EXAMPLES))
