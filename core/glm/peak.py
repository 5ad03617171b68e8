"""Newton's method for the mode, and for maximum likelihood where that exists."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from ..types import Array
from .density import Density
from .likelihood import Likelihood
from .priors import Normal, triangle_of
from .rows import Observations

_MOST_STEPS, _MOST_HALVINGS, _SETTLED = 200, 60, 1e-12
_FAINT, _FELT = 1e-4, 1e-4


def at_peak(likelihood: Likelihood, prior: Normal, rows: Observations) -> Density:
    """From a weighted least-squares fit to what each row suggests by itself."""
    terms, rough = rows.X.shape[1], likelihood.rough_predictors(rows)
    u = np.array(prior.mean[-1] if likelihood.is_dispersed else 0)
    emphasis = np.sqrt(rows.repeats * likelihood.curvature(rough, u, rows))[:, np.newaxis]
    gaps = rough - rows.offset - rows.X @ prior.mean[:terms]
    unused = np.zeros((len(rows), len(prior.mean) - terms))
    seen = triangle_of(np.column_stack([rows.X, unused, gaps]) * emphasis)
    upper = triangle_of(np.vstack([seen, np.pad(prior.root, (0, 1))]))
    frame = solve_triangular(upper[:-1, :-1], np.eye(len(prior.mean)))
    centre = prior.mean + frame @ upper[:-1, -1]
    return climbed(Density(likelihood, prior, rows, rows.outcomes(), centre, frame))


@np.errstate(all="ignore")
def climbed(density: Density) -> Density:
    """Each step whitens the frame again, so that collinear columns cost no digits."""
    centre, frame = density.centre, density.frame
    for _ in range(_MOST_STEPS):
        gradient, bend = density.derivatives()
        values, vectors = np.linalg.eigh(bend)
        root = vectors / np.sqrt(np.maximum(np.abs(values), 1e-13 * values.max()))
        step, frame = root @ (gradient @ root), density.frame @ root
        if gradient @ step < _SETTLED:
            centre = density.natural(step)
            break
        floor = density.log(0 * step[np.newaxis])[0] - density.noise
        strides = (step[np.newaxis] / 2**halvings for halvings in range(_MOST_HALVINGS))
        if (stride := next((x for x in strides if density.log(x)[0] >= floor), None)) is None:
            break
        centre = density.natural(stride[0])
        density = replace(density, centre=centre, frame=frame)
    return replace(density, centre=centre, frame=triangle_of(frame.T).T)


def faint(scale: Normal) -> Normal:
    """So wide that the peak under it is the likelihood's, where that has one."""
    return Normal(scale.mean, scale.root * _FAINT)


def undetermined(peak: Density) -> Array:
    """The unknowns that feel even a faint prior."""
    return prior_shares(peak, np.eye(peak.size)) > _FELT


def aliased(rows: Observations, scale: Normal) -> Array:
    """The weights that no outcomes could determine."""
    root = faint(scale).root
    frame = np.linalg.inv(triangle_of(np.vstack([rows.X[rows.trials > 0], root])))
    frame_by_rows = frame / np.hypot.reduce(np.abs(frame), axis=1)[:, np.newaxis]
    return np.asarray(((frame_by_rows @ (root @ frame).T) ** 2).sum(axis=1) > _FELT)


def prior_shares(density: Density, covariance: Array) -> Array:
    """The share of each unknown's precision that the weights' prior gives, from z's covariance."""
    spreads = density.directions @ covariance
    felt = spreads @ (density.prior.root[: density.rows.X.shape[1]] @ density.frame).T
    return np.asarray((felt**2).sum(axis=1) / (spreads * density.directions).sum(axis=1))
