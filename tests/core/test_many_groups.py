"""Groups are not held to the limit on the labels of a predictor."""

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from bayeszoo.core.tables import levels


def test_more_groups_than_a_short_integer_holds_merge_and_are_saved(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": rng.permutation(80_000) // 2, "y": rng.normal(size=80_000)})
    model = bz.Normal("y", by="g", noise_sd=1, prior="reference")
    model.fit(table[:500]).update(table[500:]).save(tmp_path / "saved.json")
    predicted = bz.load(tmp_path / "saved.json").predict(table[:3_000])
    np.testing.assert_allclose(predicted["mean"], table.groupby("g")["y"].transform("mean")[:3_000])


def test_each_limit_is_stated(monkeypatch):
    table = pd.DataFrame({"g": [f"u{at}" for at in range(1_200)], "y": np.arange(1_200) % 2})
    with pytest.raises(bz.InputError, match="1,000 different labels, the limit for a category"):
        bz.LinearRegression("y ~ g").fit(table)
    monkeypatch.setattr(levels, "MAX_GROUPS", 1_100)
    with pytest.raises(bz.InputError, match="1,100 different labels, the limit for groups"):
        bz.BetaBinomial("y", by="g").fit(table[:600]).update(table[600:])
