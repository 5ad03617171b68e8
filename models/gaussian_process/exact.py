"""The posterior of a Gaussian process: a normal for each length scale, signal and noise."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist, pdist, squareform

from ...core.errors import InputError
from ...core.fit_checks import FitCheck, findings
from ...core.laws.integrated import Conditional, Hyperparameter
from ...core.laws.quadrature.mixtures import NORMAL
from ...core.posterior.conclusions import estimate
from ...core.posterior.hidden import HiddenCurve, log_half_normal, positive
from ...core.statistics.reduction import Digest
from ...core.system.progress import progress_bar
from ...core.tables.chunk import Chunk
from ...core.types import Array
from ...core.variables import Values, Variable
from .algebra import Cholesky, Spectrum, log_likelihoods, neighbourhoods, nugget, spread_out
from .kernels import KERNELS

_CHOLESKYS_A_SPECTRUM, _NUMBERS_AT_ONCE = 6, 20_000_000
_RIVAL = 7
"""A peak this far below the highest, in log density, holds about a thousandth of the mass."""
_MOST_ROWS_IN_FULL, _FEWEST_ROWS_THIN, _MOST_PIVOTS = 1_200, 400, 800
_WORST_LOSS = 0.01
"""The error that thin spectra may bring."""


class ProcessPosterior(HiddenCurve):
    aligned = True
    seconds_a_point = 5e-4
    """That of a lone point in the search. The nodes of a rule share their spectra."""

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        model.require_few(self.rows)
        self.x, self.mean = model.inputs(self.statistics.chunk), model.mean or 0.0
        self.y = model.observed(self.statistics.chunk) - self.mean
        self._has_lengths = isinstance(model.length_scale, tuple)
        self._units = np.array(model.length_scale if self._has_lengths else model.units or 1.0)
        self._eigenvalues: dict[float, Spectrum] = {}
        self._spectra: dict[float, Spectrum] = {}
        self._held = 0
        self._is_thin = bool(model.unknown) and self.rows >= _FEWEST_ROWS_THIN
        self._starts = {"signal_sd": model.prior_scale, "noise_sd": (model.prior_scale or 0) / 3}
        if self._is_thin or model.length_scale is None:
            self._scan_lengths()

    @cached_property
    def fixed(self) -> Mapping[str, float]:
        names = {"length_scale", "signal_sd", "noise_sd"} - set(self.model.unknown)
        given = {name: getattr(self.model, name) for name in names}
        return given | ({"length_scale": 1.0} if self._has_lengths else {})

    @cached_property
    def hyperparameters(self) -> Sequence[Hyperparameter]:
        starts = ((x, self._starts[x], self._least(x)) for x in self.model.unknown)
        return [
            positive(x, start - least, least)._replace(start=start) for x, start, least in starts
        ]

    @cached_property
    def aim(self) -> float:  # type: ignore[override]
        is_dear = self.model.length_scale is None and self.rows >= _FEWEST_ROWS_THIN
        return 1e-3 if is_dear else super().aim

    @cached_property
    def error(self) -> float:  # type: ignore[override]
        return super().error + self._loss

    @property
    def log_evidence_error(self) -> float:  # type: ignore[override]
        return super().log_evidence_error + self._loss

    def log_joint(self, given: Values) -> Array:
        if not self.hyperparameters:
            return np.array([self._factor.log_likelihood()])
        logs, lengths = self._log_prior(given), given["length_scale"]
        distinct, counts = np.unique(lengths, return_counts=True)
        shared = distinct[self._is_thin | (counts > _CHOLESKYS_A_SPECTRUM)]
        for length in set(shared) - set(self._eigenvalues):
            self._eigenvalues[length] = self._spectrum(length)._replace(vectors=np.empty(0))
        is_shared = np.isin(lengths, list(self._eigenvalues))
        for length, at, *variances in self._by_length(given, is_shared):
            logs[at] += self._eigenvalues[length].log_likelihood(*variances)
        if not len(lone := np.flatnonzero(~is_shared)):
            return logs
        for at in np.array_split(lone, 1 + min(len(lone), len(lone) * self.rows**2 // 100_000)):
            below = KERNELS[self.model.kernel](self._pairs / lengths[at, np.newaxis])
            sds = given["signal_sd"][at], given["noise_sd"][at]
            logs[at] += log_likelihoods(below, self.y, *np.square(sds))
        return logs

    def conditionals(self, given: Values) -> Sequence[Conditional]:
        if self.hyperparameters:
            means, variances = self._at_nodes(Spectrum.fitted, given)
            means, variances = self.mean + means, variances + 1e-16 * given["noise_sd"] ** 2
        else:
            means, variances = self.curve_at(self.x, given)
        variable = Variable("f", self.model.coords(self.statistics))
        return [Conditional(variable, NORMAL, (means, np.sqrt(variances)))]

    def log_conditional(self, point: Mapping[str, Array]) -> float:
        spectrum = self._spectrum(length := float(point["length_scale"]))
        if spectrum.rest:  # The density feels eigenvalues that no moment does.
            spectrum = Spectrum.of(self._correlation(length), self.y)
        means, sds = spectrum.independent(point["signal_sd"] ** 2, point["noise_sd"] ** 2)
        along = (point["f"] - self.mean) @ spectrum.vectors
        return float(stats.norm.logpdf(along, means[:, 0], sds[:, 0]).sum())

    def draw_given(self, given: Values, rng: np.random.Generator) -> Values:
        f = rng.standard_normal((len(given["noise_sd"]), self.rows))
        for length, at, signal, noise in self._by_length(given):
            f[at] = self._spectrum(length).draw(f[at], signal, noise)
        return {"f": self.mean + f}

    def density_rounding(self, point: Mapping[str, Array]) -> float:
        """The last digit of the largest eigenvalue disturbs each of the smallest."""
        known: dict[str, Any] = {**self.fixed, **point}
        signal, noise = known["signal_sd"] ** 2, known["noise_sd"] ** 2
        spectrum = self._spectrum(float(known["length_scale"]))
        values = signal * np.pad(spectrum.values, (spectrum.rest, 0))
        digits = np.linalg.norm(np.spacing(values[-1]) / (values + nugget(signal, noise)))
        return float(digits + 3 * spectrum.error(signal, noise))

    def curve(self, chunk: Chunk) -> tuple[Array, Array]:
        for name in self.model.time_columns:
            if chunk.holds_dates(name) != self.statistics.chunk.holds_dates(name):
                rule = "it must hold what the fitted column did, dates or numbers"
                chunk.refuse(~chunk.missing(name), name, rule)
        return self.curve_at(self.model.inputs(chunk), self.nodes.given)

    def curve_at(self, x: Array, given: Values) -> tuple[Array, Array]:
        found = np.empty((2, len(x), len(given["noise_sd"])))
        step = 1 + _NUMBERS_AT_ONCE // self.rows
        for rows in (slice(at, at + step) for at in range(0, len(x), step)):
            distances = self._distances(cdist, x[rows], self.x)
            for length, at, *variances in self._by_length(given):
                cross = KERNELS[self.model.kernel](distances / length)
                found[:, rows, at] = self._solver(length).curve(cross, *variances)
        return self.mean + found[0], np.maximum(found[1], 1e-16 * given["noise_sd"] ** 2)

    def left_out(self) -> tuple[Array, Array]:
        solver: Any = Spectrum if self.hyperparameters else Cholesky
        return self._at_nodes(solver.left_out, self.nodes.given)

    def curve_in(self, points: Mapping[str, Array], design: Chunk) -> Array:
        x = self.model.inputs(design)
        if np.array_equal(x, self.x):
            return np.asarray(points["f"].diagonal())
        fitted = {tuple(row): at for at, row in enumerate(self.x)}
        places = np.array([fitted.get(tuple(row), -1) for row in x], dtype=int)
        return np.where(places < 0, np.nan, points["f"][np.arange(len(x)), places])

    def fit_checks(self) -> Iterator[FitCheck]:
        if self.finds_no_noise:
            yield self.no_noise()
            return
        z, model = self._factor.whitened, self.model
        if model.noise_sd is not None:
            instead = "Leave out noise_sd, signal_sd and length_scale, and they are estimated."
            yield from findings.noise_level(
                z @ z * model.noise_sd**2, len(z), model.noise_sd, instead
            )
        yield from findings.tails(z, "Correct those rows, or try the rougher kernel matern12.")
        features = dict(zip(map(repr, model.features), self.x.T, strict=True))
        yield from findings.equal_variance(z, features, "Try the logarithm or root of the target.")

    def conclusion(self) -> str:
        curve = self.summary().iloc[: self.rows]
        rows = self.statistics.frame[list(self.model.features[:3])]
        low, high = (
            f"{estimate(curve.iloc[at])} at " + ", ".join(f"{n} {rows[n].iloc[at]}" for n in rows)
            for at in curve["mean"].to_numpy().argsort()[[0, -1]]
        )
        return f"Among the fitted rows, the curve of {self.model.target} runs from {low} to {high}."

    @cached_property
    def _factor(self) -> Cholesky:
        ((length, _, signal, noise),) = self._by_length(self.likeliest)
        return Cholesky(self._correlation(length), self.y, signal[0], noise[0])

    def _at_nodes(self, method: Callable[..., Any], given: Values) -> tuple[Array, Array]:
        found = np.empty((2, self.rows, len(given["noise_sd"])))
        for length, at, *variances in self._by_length(given):
            found[:, :, at] = method(self._solver(length), *variances)
        return found[0], found[1]

    def _scan_lengths(self) -> None:
        """Start at every peak along the length scale: a ripple is noise to a long one, and signal
        to a short one, and no climb leads from the one to the other."""
        model, given = self.model, self.fixed.get("length_scale")
        lengths = [given] if given else list(model.typical_length * 2.0 ** np.arange(3, -13, -0.5))
        found, losses = [], []
        while lengths:
            spectrum = self._spectrum(length := lengths.pop(0))
            found.append(self._best_sds(spectrum.log_likelihood, length))
            losses.append(spectrum.error(*self._variances(found[-1][1]))[0])
            if spectrum.lost > 1e-3 * self.rows:
                break
        if lengths:  # Too short for a thin spectrum. Blocks of near rows pick one to try in full.
            blocks = neighbourhoods(self._distances_from, np.arange(self.rows))
            rough = (self._best_sds(self._in_blocks(blocks, x).log_likelihood, x) for x in lengths)
            point = max(rough, key=lambda each: each[0])[1]
            pairs = KERNELS[model.kernel](self._pairs / point["length_scale"][:, np.newaxis])
            height = log_likelihoods(pairs, self.y, *self._variances(point))
            found.append(((height + self._log_prior_of_logs(point))[0], point))
            losses.append(np.inf)
        heights = np.array([height for height, _ in found])
        beside = np.pad(heights, 1, constant_values=-np.inf)
        tops = np.flatnonzero(heights >= np.maximum(beside[:-2], beside[2:]))
        # With many rows a peak is narrow, and the scan may pass far below its top.
        tops = tops[heights[tops] > heights.max() - 30 - self.rows / 10]
        first, *others = (found[at][1] for at in tops[np.argsort(-heights[tops])][:4])
        self._starts = {name: float(value[0]) for name, value in first.items()}
        self.other_starts = [[each[name][0] for name in model.unknown] for each in others]
        self.has_good_start = True
        loss = max(losses[at] for at in tops if heights[at] > heights.max() - _RIVAL)
        if loss > _WORST_LOSS / 100 and (given or self.rows <= _MOST_ROWS_IN_FULL):
            self._is_thin, self._spectra, self._held = False, {}, 0
        elif loss > _WORST_LOSS:
            raise InputError(
                f"Above {_MOST_ROWS_IN_FULL:,} rows an unknown length scale needs a curve that "
                f"{_MOST_PIVOTS} of the rows can describe, and this one is too rough or has too "
                "many features. Fit a sample of the rows, and then give its length_scale."
            )

    def _best_sds(
        self, log_likelihood: Callable[..., Array], length: float
    ) -> tuple[float, Values]:
        """At one length scale, the greatest height and its point, by ever finer grids."""
        model, free = self.model, [x for x in self.model.unknown if x != "length_scale"]
        offsets, best = np.array([*product(range(-4, 5), repeat=len(free))]), np.full(len(free), -2)
        for step in 1.5 / 3.0 ** np.arange(5):
            logs = best + step * offsets
            sds = dict(zip(free, (model.prior_scale or 1) * np.exp(logs.T), strict=True))
            if "noise_sd" in sds:
                sds["noise_sd"] += model.least_noise
            known = {**self.fixed, **sds, "length_scale": length}
            points = {name: np.broadcast_to(x, len(logs)) for name, x in known.items()}
            heights = log_likelihood(*self._variances(points)) + self._log_prior_of_logs(points)
            best = logs[at := heights.argmax()]
        return heights[at], {name: x[[at]] for name, x in points.items()}

    def _in_blocks(self, blocks: Sequence[Array], length: float) -> Spectrum:
        """As if rows in different blocks were independent."""
        kernel = KERNELS[self.model.kernel]
        parts = [
            Spectrum.of(kernel(self._distances(cdist, self.x[at], self.x[at]) / length), self.y[at])
            for at in blocks
        ]
        values, data = np.hstack([part[:2] for part in parts])
        return Spectrum(values, data, np.empty(0))

    @staticmethod
    def _variances(given: Values) -> tuple[Array, Array]:
        return given["signal_sd"] ** 2, given["noise_sd"] ** 2

    def _log_prior_of_logs(self, given: Values) -> Array:
        """The density of the quadrature's coordinates."""
        slopes = sum(np.log(given[x] - self._least(x)) for x in self.model.unknown)
        return np.asarray(self._log_prior(given) + slopes)

    def _least(self, name: str) -> float:
        return self.model.least_noise if name == "noise_sd" else 0.0

    @cached_property
    def _loss(self) -> float:
        """The error that thin spectra bring, over the posterior."""
        if not self._is_thin:
            return 0.0
        nodes = self._by_length(self.nodes.given)
        losses = (self._eigenvalues[x].error(*v) @ self.nodes.weights[at] for x, at, *v in nodes)
        return float(sum(losses))

    def _solver(self, length: float) -> Cholesky | Spectrum:
        return self._spectrum(length) if self.hyperparameters else self._factor

    def _spectrum(self, length: float) -> Spectrum:
        if length not in self._spectra:
            while self._held > _NUMBERS_AT_ONCE or len(self._spectra) > 500:
                self._held -= self._spectra.pop(next(iter(self._spectra))).vectors.size

            def rows_at(rows: Array) -> Array:
                return KERNELS[self.model.kernel](self._distances_from(rows) / length)

            self._spectra[length] = (
                Spectrum.thin(rows_at, self._pivots, self.y)
                if self._is_thin
                else Spectrum.of(self._correlation(length), self.y)
            )
            self._held += self._spectra[length].vectors.size
        return self._spectra[length]

    @cached_property
    def _pivots(self) -> Array:
        return spread_out(self._distances_from, min(_MOST_PIVOTS, self.rows // 2))

    def _distances_from(self, rows: Array) -> Array:
        return self._distances(cdist, self.x[rows], self.x)

    def _by_length(
        self, given: Values, wanted: Array | bool = True
    ) -> Iterator[tuple[float, Array, Array, Array]]:
        """Each distinct length scale, its nodes, and their signal and noise variances."""
        order = np.argsort(given["length_scale"], kind="stable")
        order = order[np.broadcast_to(wanted, order.shape)[order]]
        lengths, starts = np.unique(given["length_scale"][order], return_index=True)
        with progress_bar("Factorising", len(lengths)) as bar:
            for length, at in zip(lengths.tolist(), np.split(order, starts[1:]), strict=False):
                yield length, at, given["signal_sd"][at] ** 2, given["noise_sd"][at] ** 2
                bar.update()

    def _log_prior(self, given: Values) -> Array:
        model, logs = self.model, np.zeros(len(given["noise_sd"]))
        if model.length_scale is None:
            length = given["length_scale"]
            scores = np.log(length / model.typical_length) / model.log_length_sd
            logs -= scores**2 / 2 + np.log(length * model.log_length_sd * math.sqrt(2 * math.pi))
        if model.signal_sd is None:
            logs += log_half_normal(given["signal_sd"], model.signal_reach * model.prior_scale)
        if model.noise_sd is None:
            logs += log_half_normal(given["noise_sd"], model.prior_scale, model.least_noise)
        return logs

    def _correlation(self, length: float) -> Array:
        matrix: Array = squareform(KERNELS[self.model.kernel](self._pairs / length))
        matrix.flat[:: self.rows + 1] = 1
        return matrix

    @cached_property
    def _pairs(self) -> Array:
        return self._distances(pdist, self.x)

    def _distances(self, between: Callable[..., Array], *inputs: Array) -> Array:
        distances, period = between(*(x / self._units for x in inputs)), self.model.period
        return np.asarray(2 * np.sin(np.pi / period * distances)) if period else distances
