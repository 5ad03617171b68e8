"""A column's low moments, kept without the loss of digits that sums of powers suffer."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal

from ..types import Array

_MOST_POINTS = 4_096


@dataclass(frozen=True, eq=False)
class Quadrature:
    """Weighted points whose moments up to twice `degree` are those of the column.

    A short column stands for itself, and a long one shrinks to its Gauss rule, so these merge.
    """

    points: Array
    weights: Array
    degree: int

    @classmethod
    def of(cls, values: Array, degree: int) -> "Quadrature":
        return cls(values, np.ones(len(values)), degree)._shrunk()

    def merge(self, other: "Quadrature") -> "Quadrature":
        points, weights = (
            np.append(self.points, other.points),
            np.append(self.weights, other.weights),
        )
        return Quadrature(points, weights, self.degree)._shrunk()

    def recurrence(self) -> tuple[Array, Array]:
        """Orthonormal polynomials as a and b in b[k+1] p[k+1] = (x - a[k]) p[k] - b[k] p[k-1].

        a[0] is the mean and b[0] the root of the row count. They end early if the values run out.
        """
        mean = np.average(self.points, weights=self.weights)
        mean += np.average(self.points - mean, weights=self.weights)
        centred = self.points - mean
        rounding = 1e-13 * np.abs(centred).max() + 1e-16 * abs(mean)
        a, b = [mean], [np.sqrt(self.weights.sum())]
        basis = np.empty((self.degree + 1, len(centred)))
        basis[0] = np.sqrt(self.weights) / b[0]
        for k in range(1, self.degree + 1):
            step = centred * basis[k - 1]
            for _ in range(2):  # Orthogonalising twice undoes the rounding of doing it once.
                step -= (basis[:k] @ step) @ basis[:k]
            length = np.linalg.norm(step)
            if length <= rounding:
                break
            basis[k] = step / length
            a.append(mean + centred @ np.square(basis[k]))
            b.append(length)
        return np.array(a), np.array(b)

    def _shrunk(self) -> "Quadrature":
        if len(self.points) <= _MOST_POINTS:
            return self
        a, b = self.recurrence()
        points, vectors = eigh_tridiagonal(a - a[0], b[1:])
        return Quadrature(a[0] + points, np.square(b[0] * vectors[0]), self.degree)
