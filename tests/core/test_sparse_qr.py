import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from bayeszoo.core.laws.sparse_qr import SparseQR, compressed


@given(st.integers(0, 10**6), st.integers(1, 60), st.sampled_from([0.02, 0.1, 0.6]))
def test_it_agrees_with_dense_algebra(seed, size, density):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(2 * size, size)) * (rng.random((2 * size, size)) < density)
    design, y = np.vstack([np.eye(size), rows]), rng.normal(size=3 * size)
    matrix, precision = sparse.csr_array(np.column_stack([design, -y])), design.T @ design
    plan = SparseQR(matrix)
    triangles, _ = plan.factor(matrix.data[:, None])
    noise = (plan.colours()[:, None] == np.arange(-1, plan.depth))[..., None].astype(float)
    x = plan.solve(triangles, noise, np.eye(plan.depth + 1)[0])[:-1, :, 0]
    assert x[:, 0] == pytest.approx(np.linalg.solve(precision, design.T @ y))
    assert (x[:, 1:] ** 2).sum(1) == pytest.approx(np.diag(np.linalg.inv(precision)))
    assert 2 * np.log(plan.diagonal(triangles)[:-1]).sum() == pytest.approx(
        np.linalg.slogdet(precision)[1], abs=1e-9
    )
    short = compressed(matrix).toarray()
    assert short.T @ short == pytest.approx((matrix.T @ matrix).toarray(), abs=1e-9)
