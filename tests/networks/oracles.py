"""Slow, plain answers that share no arithmetic with the product."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd

# Pearl's network, with the numbers of Russell and Norvig.
BURGLARY = """
network burglary { }
variable burglary { type discrete [ 2 ] { yes, no }; }
variable quake { type discrete [ 2 ] { yes, no }; }
variable alarm { type discrete [ 2 ] { yes, no }; }
variable john { type discrete [ 2 ] { yes, no }; }
variable mary { type discrete [ 2 ] { yes, no }; }
probability ( burglary ) { table 0.001, 0.999; }
probability ( quake ) { table 0.002, 0.998; }
probability ( alarm | quake, burglary ) {
  (yes, yes) 0.95, 0.05;
  (no, yes) 0.94, 0.06;
  (yes, no) 0.29, 0.71;
  (no, no) 0.001, 0.999;
}
probability ( john | alarm ) { (yes) 0.9, 0.1; (no) 0.05, 0.95; }
probability ( mary | alarm ) { (yes) 0.7, 0.3; (no) 0.01, 0.99; }
"""


def joint(network):
    """Every combination of states, with its probability in the column "p"."""
    nodes, states = network.nodes, network.states
    cells = pd.DataFrame(product(*(range(len(states[node])) for node in nodes)), columns=nodes)
    entries = [
        network.tables[node][tuple(cells[each] for each in network.graph.family(node))]
        for node in nodes
    ]
    labels = {node: np.array(states[node])[cells[node]] for node in nodes}
    return pd.DataFrame(labels).assign(p=np.prod(entries, axis=0))


def enumerated(table, targets, evidence):
    """P(targets | evidence) from `joint`; NaN if the evidence is impossible."""
    agrees = (table[list(evidence)] == pd.Series(evidence, dtype=object)).all(axis=1)
    weights = table.assign(p=table["p"] * agrees).groupby(targets)["p"].sum()
    return weights / weights.sum()


def all_graphs(nodes):
    """The edges of every acyclic graph on these nodes."""
    choices = [((), ((a, b),), ((b, a),)) for a, b in combinations(nodes, 2)]
    graphs = (sum(choice, ()) for choice in product(*choices))
    return [edges for edges in graphs if nx.is_directed_acyclic_graph(nx.DiGraph(list(edges)))]


def equivalence_class(edges):
    """The skeleton and the colliders, which Markov-equivalent graphs share (Verma and Pearl)."""
    skeleton = frozenset(map(frozenset, edges))
    colliders = frozenset(
        (frozenset((a, b)), child)
        for (a, child), (b, other) in combinations(edges, 2)
        if child == other and frozenset((a, b)) not in skeleton
    )
    return skeleton, colliders
