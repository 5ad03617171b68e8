"""A slip in how a closed form reads a stated prior must not reach the program too."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from bayeszoo.core.laws.families import normal_inverse_gamma
from bayeszoo.models import find_model, model_names
from bayeszoo.models.linear_regression import priors

EXAMPLES = {each.slug: each for name in model_names() for each in find_model(name).examples()}
TABLE = pd.DataFrame({"x": [0.3, 1.1, 2.0, 2.9, 4.2], "y": [0.1, 1.3, 1.1, 2.4, 2.6]})
MATRIX = np.array([[4.0, 1.5], [1.5, 30.0]])


def with_precision(matrix=MATRIX):
    return bz.LinearRegression("y ~ x", bz.NormalInverseGamma([0.2, -0.1], matrix, 2, 1))


def with_covariance(matrix=MATRIX):
    prior = priors.parse_prior(json.dumps({"mean": [0.2, -0.1], "covariance": matrix.tolist()}))
    return bz.LinearRegression("y ~ x", prior, 0.7)


def status(model):
    verdict = bz.verify(model.to_pymc(TABLE), model.fit(TABLE), checks="identity", random_seed=0)
    return verdict.status


@pytest.mark.parametrize("stated", [with_precision, with_covariance])
def test_a_root_without_its_square_root_fails(stated, monkeypatch):
    def slipped(name, matrix):
        root = np.linalg.cholesky(matrix, upper=True)
        return np.diag(root)[:, None] * root

    assert status(stated()) == "pass"
    monkeypatch.setattr(normal_inverse_gamma, "cholesky_root", slipped)
    monkeypatch.setattr(priors, "cholesky_root", slipped)
    assert status(stated()) == "fail"


def test_a_covariance_taken_for_a_precision_fails(monkeypatch):
    monkeypatch.setattr(priors, "inverse", lambda upper: np.linalg.cholesky(upper @ upper.T).T)
    slipped = with_covariance()
    assert slipped.prior.root.T @ slipped.prior.root == pytest.approx(MATRIX)
    assert status(slipped) == "fail"


@pytest.mark.parametrize("stated", [with_precision, with_covariance])
def test_factoring_a_nearly_singular_matrix_twice_accuses_nobody(stated):
    assert status(stated(np.array([[1, 3 - 1e-12], [3 - 1e-12, 9]]))) == "pass"


@pytest.mark.parametrize("slug", EXAMPLES)
def test_building_a_program_runs_no_code_of_a_closed_form(slug):
    """The import contract cannot see a method that is called on the model or on its prior."""
    table = EXAMPLES[slug].load()
    posterior, called = EXAMPLES[slug].model.fit(table), set()
    model = posterior.model
    chunk = model.complete_rows(model.open(table).whole())
    model.part("program")
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        model.rowwise_program(chunk, posterior.statistics)
    finally:
        sys.setprofile(None)
    root = Path(bz.__file__).parent
    paths = {Path(code.co_filename) for code in called if code.co_name != "__eq__"}
    ours = [path.relative_to(root) for path in paths if path.is_relative_to(root)]
    assert any(path.name == "program.py" for path in ours)
    closed = {"laws", "posterior", "exact.py", "priors.py", "default_prior.py", "least_squares.py"}
    assert [path for path in ours if closed & set(path.parts)] == []
