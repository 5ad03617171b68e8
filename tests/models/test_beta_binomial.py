import json

import numpy as np
import pytest

import bayeszoo as bz


def test_evidence_of_counts_includes_the_binomial_coefficient():
    counts = bz.BetaBinomial("k", trials="n").fit({"k": [2], "n": [10]})
    rows = bz.BetaBinomial("k").fit({"k": [1, 1] + [0] * 8})
    assert np.exp(counts.log_evidence) == pytest.approx(1 / 11, rel=1e-13)
    assert np.exp(rows.log_evidence) == pytest.approx(1 / 495, rel=1e-13)


def test_placenta_previa_table(reference_data):
    book = json.loads((reference_data / "textbook.json").read_text())["bda3_placenta_previa"]
    for mean, weight, *published in book["published_table_2_1"]["rows"]:
        model = bz.BetaBinomial("girls", trials="births", a=mean * weight, b=(1 - mean) * weight)
        theta = model.fit({"girls": [437], "births": [980]}).summary().loc["theta"]
        assert theta[["median", "lower", "upper"]].tolist() == pytest.approx(published, abs=1e-3)
