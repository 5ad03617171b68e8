from itertools import combinations

import numpy as np
import pytest

import bayeszoo as bz
from bayeszoo.core.exhibits.graphs import graph_figure
from bayeszoo.models.bayes_net import figures
from bayeszoo.models.bayes_net.graph import Graph
from bayeszoo.models.bayes_net.structure.study import random_network


def test_the_wrapper_page_shows_three_betas_their_independence_and_the_graph():
    rows = {"$x": ["a", "a", "$b^$"], "<y>": ["green", "green", "red"]}
    densities, clouds, graph = figures.exhibits(bz.BayesNet("$x-><y>").fit(rows))
    titles = [axes.get_title() for axes in densities.figure.axes]
    assert titles == ["Beta(2, 3)", "Beta(1, 2)", "Beta(3, 1)"]
    assert len(clouds.figure.axes) == 2
    assert "$x → <y>" in graph.caption
    for exhibit in (densities, clouds, graph):
        exhibit.figure.draw_without_rendering()


def test_a_large_net_shows_its_first_entries_and_no_graph():
    truth = random_network(70, np.random.default_rng(0))
    (intervals,) = figures.exhibits(bz.BayesNet(truth).fit(truth.simulate(50, random_seed=0)))
    assert "first 40 entries" in intervals.caption


@pytest.mark.parametrize(
    "graph",
    [
        random_network(30, np.random.default_rng(0)).graph,
        Graph.of([("class", f"a feature with a long name, {number}") for number in range(20)]),
        Graph.of([f"{number}_wide_name" for number in range(8)]),
        Graph.of("a"),
    ],
    ids=["random", "star", "no edges", "one node"],
)
def test_no_two_nodes_overlap(graph):
    figure = graph_figure(graph.picture())
    figure.draw_without_rendering()
    labels = [text for text in figure.axes[0].texts if text.get_text()]
    boxes = [label.get_bbox_patch().get_window_extent() for label in labels]
    assert len(boxes) == len(graph.nodes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    heights = {node: box.y0 for node, box in zip(graph.nodes, boxes, strict=True)}
    assert all(heights[parent] > heights[child] for parent, child in graph.edges)
