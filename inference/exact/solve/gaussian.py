"""Unknowns in which the log density is a sum of squares of linear functions."""

import math
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ....core.laws.quadrature.mixtures import NORMAL
from ....core.laws.sparse_qr import SparseQR, compressed
from ....core.types import Array
from .block import Block, Conditional, Misfit, a_few
from .circuit import ONE, Circuit, distinct_rows
from .expansion import Terms, Total, degrees, expand, joined
from .function import Function
from .graph import Graph

_EPSILON = float(np.finfo(float).eps)
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_DENSE_COVARIANCE = 600


class Affine:
    """A sparse matrix whose entries depend on the remainder. Its last column multiplies one."""

    def __init__(
        self, circuit: Circuit, inputs: Array, terms: Terms, shape: tuple[int, int]
    ) -> None:
        """The leaves of `terms` are columns. Every row has the last one."""
        last = np.arange(shape[0]) * shape[1] + shape[1] - 1
        places, entry = np.unique(
            np.append(terms.rows * shape[1] + terms.leaves, last), return_inverse=True
        )
        features, feature = np.unique(terms.features, return_inverse=True)
        self.pattern = sparse.csr_array((np.ones(len(places)), np.divmod(places, shape[1])), shape)
        self.weights = sparse.csr_array(
            (terms.weights, (entry[: len(feature)], feature)), (len(places), len(features))
        )
        self.features = Function(circuit, inputs, features)

    def times(self, remainder: Array, x: Array) -> Array:
        """For x[column, case, point]."""
        products = (self.weights @ self.features(remainder))[:, None] * x[self.pattern.indices]
        return np.add.reduceat(products, self.pattern.indptr[:-1])


class Gaussian(Block):
    """Its terms are a function of the remainder, less half of |A (x - centre, 1)|²."""

    kind, family = "linear-Gaussian", NORMAL

    def __init__(self, graph: Graph, chosen: dict[str, Array], inputs: Array) -> None:
        """`chosen` has, for each variable, a mask of the entries of its `coordinates`."""
        self._circuit, self._inputs, self.names = graph.circuit, inputs, list(chosen)
        self._columns = np.concatenate(
            [graph.coordinates[name][mask] for name, mask in chosen.items()]
        )
        self.slots = np.concatenate(
            [
                graph.values[n].ravel() if mask.all() else graph.values[n][mask]
                for n, mask in chosen.items()
            ]
        )
        ends = np.cumsum([mask.sum() for mask in chosen.values()])
        self._watched = np.concatenate(
            [end - 1 - a_few(n) for end, n in zip(ends, np.diff([0, *ends]), strict=True)]
        )
        self._depends = graph.circuit.spread(self._columns)
        self.terms = graph.terms_with(self._depends)
        self._residuals = self._find_residuals(graph.slots_of(self.terms))
        self._centre = np.zeros(len(self._columns))
        self._assemble()

    def given(self, remainder: Array) -> "_Given":
        return _Given(self, remainder)

    def centre_on(self, remainder: Array) -> bool:
        """Take out of the data what is far larger than its noise, and would cost it its digits."""
        given = self.given(remainder)
        if not given.noise[0] > 1e-11 or given.size_of_data[0] < 100 * given.residual[0] + 1e4:
            return False
        means, deviations = given.solve(
            np.random.default_rng(0).standard_normal((self.width, 8, 1))
        )
        is_far = np.abs(means[:-1, 0]) > 100 * np.abs(deviations[:-1, :, 0]).mean(axis=1)
        self._centre += np.where(is_far, means[:-1, 0], 0)
        self._assemble()
        return True

    def undetermined(self) -> int | None:
        """An input slot that some combination of others can stand in for, whatever the data."""
        rng, terms = np.random.default_rng(0), self._residuals
        terms = terms.where(terms.leaves < self.width - 1)
        features, which = np.unique(terms.features, return_inverse=True)
        weights = terms.weights * rng.uniform(1, 2, len(features))[which]
        matrix = sparse.csr_array(
            (weights, (terms.rows, terms.leaves)), (terms.rows.max(initial=0) + 1, self.width - 1)
        )
        for axis in (0, 1, 0):
            scale = sparse.diags_array(1 / (sparse.linalg.norm(matrix, axis=axis) + 1e-300))
            matrix = scale @ matrix if axis else matrix @ scale
        plan = SparseQR(matrix := sparse.csr_array(matrix))
        pivots = (
            plan.diagonal(plan.factor(matrix.data[:, None])[0])[:, 0] if matrix.nnz else np.zeros(1)
        )
        return int(self._columns[pivots.argmin()]) if pivots.min() < 1e-13 else None

    def include(self, slots: Array, remainder: Array) -> None:
        """Take on those of some further slots that are normal too, given the remainder."""
        linear = np.setdiff1d(slots[degrees(self._circuit, self._columns)[slots] == 1], self.slots)
        if not len(linear):
            return
        self.slots = np.append(self.slots, linear)
        vars(self).pop("outputs", None)
        # Colours fail a sum of unknowns from different branches. Turning each one's noise shows it.
        angles, given = (
            np.random.default_rng(0).uniform(0, 7, (self.width, 1, 1)),
            self.given(remainder),
        )
        turned = np.hstack([self.colours * np.cos(angles), self.colours * np.sin(angles)])
        is_exact = np.isclose(given.arguments()[1], given.arguments(turned)[1], 1e-11, 0)[:, 0]
        if not is_exact.all() and self.width <= _DENSE_COVARIANCE:
            self.colours = np.eye(self.width)[..., None]
        elif not is_exact.all():
            self.slots = self.slots[is_exact | ~np.isin(self.slots, linear)]
            del self.outputs

    @property
    def size_of_arguments(self) -> float:
        return self.size + int(self.outputs.pattern.nnz + 2 * self.width) * (
            1 + len(self.colours[0])
        )

    @cached_property
    def colours(self) -> Array:
        """Noise that gives every variance exactly, in as few cases as the plan is deep."""
        is_own = self.plan.colours()[:, None] == np.arange(self.plan.depth)
        return np.asarray(is_own[..., None], dtype=float)

    @cached_property
    def outputs(self) -> Affine:
        self._depends = self._circuit.spread(self._columns)
        return self._affine(self._centred(self._linear(self.slots)), len(self.slots))

    def _find_residuals(self, slots: Array) -> Terms:
        circuit = self._circuit
        terms = expand(circuit, circuit.total(slots[None]), self._depends)
        self.rest = Total(circuit, self._inputs, terms.where(terms.leaves == ONE))
        squares, roots = terms.where(terms.leaves != ONE), np.full(circuit.size, -1)
        for step in circuit.steps:
            if step.function is np.square:
                roots[step.slots] = step.operands[0]
        if not len(squares.rows) or (roots[squares.leaves] < 0).any():
            raise Misfit
        signed = circuit.multiply(squares.features, circuit.constant(-np.sign(squares.weights)))
        factors, rows = circuit.apply(np.sqrt, signed), self._linear(roots[squares.leaves])
        weights = rows.weights * np.sqrt(2 * np.abs(squares.weights))[rows.rows]
        return rows._replace(
            weights=weights, features=circuit.multiply(rows.features, factors[rows.rows])
        )

    def _linear(self, slots: Array) -> Terms:
        terms, columns = (
            expand(self._circuit, slots, self._depends),
            np.full(len(self._depends), -1),
        )
        columns[self._columns], columns[ONE] = np.arange(self.width - 1), self.width - 1
        if (columns[terms.leaves] < 0).any() or not np.isfinite(terms.weights).all():
            raise Misfit
        return terms._replace(leaves=columns[terms.leaves])

    @property
    def width(self) -> int:
        return len(self._columns) + 1

    def _centred(self, terms: Terms) -> Terms:
        centres = np.append(self._centre, 0)[terms.leaves]
        if not centres.any():
            return terms
        moved = terms._replace(
            weights=terms.weights * centres, leaves=np.full(len(centres), self.width - 1)
        )
        return joined([terms, moved.where(centres != 0)]).merged()

    def _affine(self, terms: Terms, rows: int) -> Affine:
        return Affine(self._circuit, self._inputs, terms, (rows, self.width))

    def _assemble(self) -> None:
        terms = _fewer_rows(self._centred(self._residuals))
        self.matrix = self._affine(terms, terms.rows.max() + 1)
        self.plan = SparseQR(self.matrix.pattern)
        data = self.matrix.weights[self.matrix.pattern.indptr[1:] - 1]
        self.data_sizes = sparse.linalg.norm(data, axis=0)
        functions = self.matrix.features, self.rest.features
        self.size = self.plan.size + self.plan.stored + sum(each.size for each in functions)
        self.work = self.plan.work + self.matrix.weights.nnz + sum(each.work for each in functions)
        for name in ("outputs", "colours"):
            vars(self).pop(name, None)
        self.glance_noise = np.random.default_rng(0).standard_normal(
            (self.width, 1 + (self.width < 5000), 1)
        )


def _fewer_rows(terms: Terms) -> Terms:
    """Rows in the same few products of a feature and an unknown are rotated together, once."""
    codes, first = distinct_rows(terms.features, terms.leaves)
    matrix = sparse.csr_array((terms.weights, (terms.rows, codes)))
    rows, columns = matrix.shape
    links = sparse.coo_array(
        (np.ones(len(codes)), (terms.rows, rows + codes)), (rows + columns,) * 2
    )
    count, parts = connected_components(links, directed=False)
    is_tall = np.bincount(parts[:rows], minlength=count) > 1.5 * np.bincount(
        parts[rows:], minlength=count
    )
    if (tall := is_tall[parts[:rows]] & (np.diff(matrix.indptr) > 0)).any():
        matrix = sparse.vstack([matrix[~tall], compressed(matrix[tall])], format="csr")
    entries = matrix[np.diff(matrix.indptr) > 0].tocoo()
    pairs = first[entries.col]
    return Terms(
        entries.row.astype(np.intp), entries.data, terms.features[pairs], terms.leaves[pairs]
    )


class _Given(Conditional):
    def __init__(self, block: Gaussian, remainder: Array) -> None:
        self._block, self._remainder = block, remainder
        features = block.matrix.features(remainder)
        self._triangles, noise = block.plan.factor(block.matrix.weights @ features)
        pivots = block.plan.diagonal(self._triangles)
        self._log_peak = np.log(pivots[:-1]).sum(axis=0) - (block.width - 1) * _LOG_ROOT_TWO_PI
        rest, rounding = block.rest(remainder)
        self.residual, self.size_of_data = pivots[-1], block.data_sizes @ np.abs(features)
        self.log_integral = rest - self._log_peak - self.residual**2 / 2
        lost = _EPSILON * self.size_of_data
        self.noise = (
            noise
            + rounding
            + _EPSILON * self.residual**2
            + lost * np.minimum(self.residual, 1 + lost)
        )

    def solve(self, noise: Array) -> tuple[Array, Array]:
        """The mean of (x - centre, 1), and the deviation that each case of noise makes."""
        right = np.concatenate([np.zeros_like(noise[:, :1]), noise], axis=1)
        x = self._block.plan.solve(self._triangles, right, np.eye(right.shape[1])[0])
        return x[:, 0], x[:, 1:]

    def draw(self, rng: np.random.Generator, reach: float = 1.0) -> tuple[Array, Array]:
        noise = reach * rng.standard_normal((self._block.width, 1, len(self.noise)))
        x = self._block.plan.solve(self._triangles, noise, np.ones(1))
        values = self._block.outputs.times(self._remainder, x)[:, 0]
        return values, self._log_peak - np.square(noise[:-1, 0]).sum(axis=0) / 2

    def arguments(self, colours: Array | None = None) -> tuple[Array, ...]:
        means, deviations = self.solve(self._block.colours if colours is None else colours)
        x = self._block.outputs.times(
            self._remainder, np.concatenate([means[:, None], deviations], axis=1)
        )
        return x[:, 0], np.sqrt(np.square(x[:, 1:]).sum(axis=1))

    def glance(self) -> tuple[Array, Array]:
        means, deviations = self.solve(self._block.glance_noise)
        watched = self._block._watched
        return means[watched] + self._block._centre[watched, None], np.sqrt(
            np.square(deviations[watched]).mean(axis=1)
        )
