"""The filter and smoother for a batch of sds, with a start of any width and no loss of digits.

The filter carries only a narrow part of the start's variance. The rest is a regression of its
errors on the start, solved by QR (de Jong 1991).
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...core.system.progress import progress_bar
from ...core.types import Array
from ...core.variables import Values

_NUMBERS_AT_ONCE = 200_000


class StateSpace:
    """`y` is the mean of each step's `counts` measurements."""

    def __init__(self, model: Any, y: Array, counts: Array) -> None:
        self.model, self.y, self.counts = model, y, counts
        self.first = 1 + int(model.trend)
        self.size = self.first + (model.season or 1) - 1
        self.parts = len(model.parts)

    def log_likelihood(self, given: Values) -> Array:
        return np.concatenate([[], *(logs for *_, logs in self._starts(given))])

    def smooth(self, given: Values, readouts: Sequence[int], steps: Array | None = None) -> Array:
        """By moment, readout, step and node. Readouts are the parts, the curve, and leaving out."""
        since = 0 if steps is None else int(steps.min())
        wanted = slice(None) if steps is None else steps - since
        found = np.empty((2, len(readouts), len(self.y[since:][wanted]), len(given["noise_sd"])))
        nodes = (pair for *batch, _ in self._starts(given) for pair in zip(*batch, strict=True))
        for at, (variances, start) in enumerate(nodes):
            found[..., at] = self._smooth(self.y, variances, start, since)[:, readouts][..., wanted]
        # A state that is known exactly still needs a normal law.
        np.maximum(found[1], 1e-300, out=found[1])
        return found

    def innovations(self, given: Values) -> Array:
        """At one node, each measured step's error of prediction over its sd, and 0 in a gap."""
        ((variances, starts, _),) = self._starts(given)
        errors, totals, _ = self._filter(
            self.y, variances[0], starts[0, :, -1:].copy(), len(self.y)
        )
        return np.asarray(errors[0] / np.sqrt(totals))

    def draw(self, given: Values, rng: np.random.Generator) -> Array:
        """By part, node and step: a simulated path, corrected by smoothing what it misses."""
        drawn = [np.empty((self.parts, 0, len(self.y)))]
        for variances, starts, _ in self._starts(given):
            paths, y = self._simulate(np.sqrt(variances), rng)
            shocks = np.insert(rng.standard_normal((len(starts), self.size, 1)), self.size, 1, 1)
            for node, start in enumerate(starts @ shocks):
                missed = self._smooth(self.y - y[node], variances[node], start)
                paths[:, node] += missed[0, : self.parts]
            drawn.append(paths)
        return np.concatenate(drawn, axis=1)

    def _starts(self, given: Values) -> Iterator[tuple[Array, Array, Array]]:
        """In batches: variances, the start's posterior (a root, then the mean), log likelihoods."""
        from .kalman import forward

        size, length, wide = self.size, len(self.y), self.model.initial_sd**2
        names = "level_sd", "trend_sd", "season_sd", "noise_sd"
        every = np.column_stack([given.get(name, 0 * given["noise_sd"]) ** 2 for name in names])
        every = np.column_stack([every, np.minimum(wide, every[:, 0] + every[:, 3])])
        step, nothing = 1 + _NUMBERS_AT_ONCE // ((length + size) * (size + 1)), np.empty((0, 0, 0))
        with progress_bar("Filtering", len(every)) as bar:
            for variances in (every[at : at + step] for at in range(0, len(every), step)):
                start = np.sqrt(wide - variances[:, 4, None, None]) * np.eye(size, size + 1)
                start[:, 0, -1] = self.model.initial_level
                errors = np.zeros((len(start), size + 1, length + size))
                totals = np.ones((len(start), length + size))
                for own, means, *out in zip(variances, start, errors, totals, strict=True):
                    forward(self.y, self.counts, own, means, self.first, out[0], out[1], nothing)
                errors[:, :size, length:] = np.eye(size)
                errors /= np.sqrt(totals)[:, np.newaxis]
                upper = np.linalg.qr(errors.mT, mode="r")
                root = np.abs(upper.diagonal(axis1=1, axis2=2))
                logs = np.log(totals).sum(axis=1) + np.count_nonzero(self.counts) * np.log(
                    2 * np.pi
                )
                logs = -(logs + root[:, -1] ** 2) / 2 - np.log(root[:, :-1]).sum(axis=1)
                upper[:, -1, -1] = 1
                upper[~np.isfinite(logs)] = np.eye(size + 1)
                yield variances, start @ np.linalg.inv(upper), logs
                bar.update(len(start))

    def _filter(
        self, y: Array, variances: Array, start: Array, since: int
    ) -> tuple[Array, Array, Array]:
        from .kalman import forward

        errors, totals = np.zeros((start.shape[1], len(y))), np.ones(len(y))
        readouts = np.empty((len(y) - since, self.parts + 1, sum(start.shape) + 1))
        forward(y, self.counts, variances, start, self.first, errors, totals, readouts)
        return errors, totals, readouts

    def _smooth(self, y: Array, variances: Array, start: Array, since: int = 0) -> Array:
        from .kalman import backward

        found = np.zeros((2, self.parts + 2, len(y) - since))
        backward(self.counts, self.first, *self._filter(y, variances, start, since), found)
        return found

    def _simulate(self, sds: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Paths and data about zero, from the narrow part of the start."""
        shape, lags = (len(sds), len(self.y)), max(self.size - self.first - 1, 0)

        def shocks(which: int, initial: int = 1) -> Array:
            is_initial = np.arange(shape[1] + initial - 1) < initial
            return rng.normal(0, np.where(is_initial, sds[:, 4:], sds[:, [which]]))

        slope = shocks(1).cumsum(axis=1) if self.model.trend else np.zeros(shape)
        paths = [(shocks(0) + slope).cumsum(axis=1) - slope, slope][: self.first]
        y = rng.normal(paths[0], sds[:, [3]] / np.sqrt(np.maximum(self.counts, 1)))
        if self.model.season:
            sums = shocks(2, lags + 1)
            sums[:, : lags + 1] = sums[:, : lags + 1].cumsum(axis=1)
            effects = np.diff(sums, prepend=0)  # Each less the one a cycle earlier.
            for phase in (slice(at, None, lags + 2) for at in range(lags + 2)):
                effects[:, phase] = effects[:, phase].cumsum(axis=1)
            paths.append(effects[:, lags:])
            y += paths[-1]
        return np.array(paths), y
