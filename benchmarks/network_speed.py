"""Structure learning and queries on the alarm network, beside pgmpy and pyAgrum.

    python benchmarks/network_speed.py [ALARM.bif]

The network is that of Beinlich et al. (1989), as bnlearn's repository distributes it.
"""

import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pyagrum
from measure import best_seconds, duration, print_table, run_process
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader
from threadpoolctl import threadpool_limits

import bayeszoo as bz

ALARM = Path(__file__).resolve().parents[2] / "shared" / "data" / "bn" / "alarm.bif"
ROWS = 20_000
QUERIES = [
    ("HYPOVOLEMIA", {"BP": "LOW", "CVP": "HIGH"}),
    ("BP", {}),
    ("HYPOVOLEMIA", {}),
    ("INTUBATION", {"SAO2": "LOW", "PRESS": "HIGH", "EXPCO2": "LOW", "HRBP": "HIGH"}),
]


def timed(work):
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def by_pgmpy(rows):
    search = HillClimbSearch(scoring_method="bic-d", return_type="dag", show_progress=False)
    return list(search.fit(rows).causal_graph_.edges())


def by_pyagrum(rows):
    # The setters return views that do not keep the learner alive, so it needs a name of its own.
    learner = pyagrum.BNLearner(rows)
    learner.useScoreBIC().useNoPrior().useGreedyHillClimbing()
    learner.setNumberOfThreads(1)
    return [tuple(map(learner.nameFromId, arc)) for arc in learner.learnDAG().arcs()]


def searches(rows):
    """Each search's edges and seconds."""
    return {
        "bayeszoo": timed(lambda: bz.learn_structure(rows).edges),
        "bayeszoo, no tabu list or restarts": timed(
            lambda: bz.learn_structure(rows, tabu=0, restarts=0).edges
        ),
        "pgmpy": timed(lambda: by_pgmpy(rows)),
        "pyAgrum": timed(lambda: by_pyagrum(rows)),
    }


def query_speeds(network, posterior, path):
    pgmpy = VariableElimination(BIFReader(path).get_model())
    agrum = pyagrum.loadBN(str(path))
    for node, given in QUERIES:
        work = {
            "ours": lambda n=node, e=given: network.query(n, e),
            "plain": lambda n=node, e=given: posterior.query(n, e, draws=0),
            "interval": lambda n=node, e=given: posterior.query(n, e, draws=1000),
            "pgmpy": lambda n=node, e=given: pgmpy.query([n], e, show_progress=False),
            "pyAgrum": lambda n=node, e=given: pyagrum.getPosterior(agrum, target=n, evs=e),
        }
        assert abs(work["ours"]()["probability"] - work["pgmpy"]().values).max() < 1e-6
        seconds = {name: best_seconds(each, 30) for name, each in work.items()}
        times = [duration(seconds[name]) for name in ("ours", "pyAgrum", "pgmpy", "interval")]
        yield f"{node} given {len(given)}", *times, f"{seconds['interval'] / seconds['plain']:.0f}"


def check_against_pgmpy(network, path):
    """Interventions by its cut graph, and likeliest states with eight nodes not given."""
    peer, rng = BIFReader(path).get_model(), np.random.default_rng(0)
    for row in network.simulate(20, rng).to_dict("records"):
        target, forced, *others = rng.permutation(network.nodes).tolist()
        do, given = {forced: row[forced]}, {node: row[node] for node in others[:3]}
        theirs = VariableElimination(peer.do([forced])).query([target], given | do)
        assert abs(network.query(target, given, do=do)["probability"] - theirs.values).max() < 1e-6
        given, free = {node: row[node] for node in others[6:]}, [target, forced, *others[:6]]
        table = VariableElimination(peer).query(free, given)
        assert table.get_value(**network.most_probable(given)) > table.values.max() - 1e-6


def peak_megabytes(rows):
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(path := Path(folder) / "alarm.csv", index=False)
        learn = "import sys, bayeszoo; bayeszoo.learn_structure(sys.argv[1])"
        return run_process([sys.executable, "-c", learn, path])[1]


def main(path):
    network = bz.read_bif(path)
    check_against_pgmpy(network, path)
    rows = network.simulate(ROWS, random_seed=0)
    found = searches(rows)
    posterior = bz.BayesNet(network, network.states).fit(rows)
    header = ["Query", "bayeszoo", "pyAgrum", "pgmpy", "With 1,000 draws", "In plain queries"]
    print_table(header, query_speeds(network, posterior, path))
    print()
    scores = {name: bz.score_structure(rows, edges) for name, (edges, _) in found.items()}
    lines = [
        (name, duration(seconds), len(edges), f"{scores[name]:,.0f}")
        for name, (edges, seconds) in found.items()
    ]
    truth = ("the true graph", "", len(network.edges), f"{bz.score_structure(rows, network):,.0f}")
    print_table(
        [f"Hill climbing, {ROWS:,} rows", "Time", "Edges", "BIC (higher is better)"],
        [*lines, truth],
    )
    print(f"\nPeak memory of the whole process: {peak_megabytes(rows):.0f} MB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else ALARM)
