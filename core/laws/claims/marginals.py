"""The marginal of each entry of SciPy's multivariate families."""

import numpy as np
from scipy import stats

from ...types import Frozen


def multivariate_marginals(family: str, joint: Frozen) -> list[Frozen | None]:
    """In C order, with None for an entry that SciPy has no family for; empty if it has none."""
    match family:
        case "multivariate_normal":
            sds = np.sqrt(np.diag(joint.cov))
            return [
                stats.norm(m, sd) if sd else None for m, sd in zip(joint.mean, sds, strict=True)
            ]
        case "multivariate_t":
            scales = np.sqrt(np.diag(joint.shape))
            return [stats.t(joint.df, m, s) for m, s in zip(joint.loc, scales, strict=True)]
        case "matrix_normal":
            sds = np.sqrt(np.outer(np.diag(joint.rowcov), np.diag(joint.colcov)))
            return list(map(stats.norm, joint.mean.ravel(), sds.ravel()))
        case "dirichlet" if len(joint.alpha) > 1:
            return [
                stats.beta(a, np.delete(joint.alpha, i).sum()) for i, a in enumerate(joint.alpha)
            ]
        case "multinomial":
            return [stats.binom(joint.n, p) for p in np.ravel(joint.p)]
        case "wishart":
            return _diagonal([stats.gamma(joint.df / 2, scale=2 * s) for s in np.diag(joint.scale)])
        case "invwishart":
            shape = (joint.df - joint.dim + 1) / 2
            return _diagonal([stats.invgamma(shape, scale=s / 2) for s in np.diag(joint.scale)])
    return []


def _diagonal(entries: list[Frozen]) -> list[Frozen | None]:
    size = len(entries)
    return [entries[row] if row == column else None for row, column in np.ndindex(size, size)]
