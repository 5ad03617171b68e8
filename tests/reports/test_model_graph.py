from itertools import combinations

import pymc as pm

from bayeszoo.reports.graph import model_graph


def test_a_wide_model_is_drawn_with_no_box_on_another():
    with pm.Model() as program:
        causes = [pm.Normal(f"a_rather_long_name_{number}") for number in range(12)]
        pm.Normal("y", sum(causes), pm.Data("noise", 1.0), observed=0.0)
    figure = model_graph(program).figure
    figure.draw_without_rendering()
    labels = {text.get_text(): text for text in figure.axes[0].texts if text.get_text()}
    boxes = {name: text.get_bbox_patch().get_window_extent() for name, text in labels.items()}
    assert len(boxes) == 14
    assert not any(one.overlaps(other) for one, other in combinations(boxes.values(), 2))
    assert min(boxes, key=lambda name: boxes[name].y0) == "y ~ Normal"


def test_a_deep_model_becomes_a_table():
    with pm.Model() as program:
        level = 0
        for step in range(12):
            level = pm.Normal(f"x{step}", level)
    exhibit = model_graph(program)
    assert exhibit.figure is None
    assert exhibit.table.loc["x11", "depends on"] == "x10"


def test_observations_that_a_parent_reads_make_no_cycle():
    with pm.Model() as program:
        values = pm.Data("values", [1.0, 2.0])
        pm.Normal("y", pm.Normal("level", values.mean()), observed=values)
    assert model_graph(program).figure is not None
