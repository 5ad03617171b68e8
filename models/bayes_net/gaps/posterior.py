"""A seen cell below a gap: the posterior is a mixture of Dirichlets, over ways to fill the gaps."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logsumexp, softmax

from ....core.errors import InputError
from ....core.laws.families.dirichlet import log_shares
from ....core.laws.quadrature.marginals import numerical_family
from ....core.laws.quadrature.mixtures import BETA
from ....core.parameters import Parameter
from ....core.posterior import Posterior
from ....core.types import Array, Frozen, Seed, Source
from ..exact import BayesNetPosterior
from ..network import Network
from ..query import Query, Tables
from ..statistics import distinct_rows
from .chains import TRUSTED, Fillings, fill
from .circuit import Cells, Circuit
from .evidence import log_evidence
from .joint import Joint

MAX_CELLS = 100_000
_ROWS_AT_ONCE, _NUMBERS_AT_ONCE = 500, 2_000_000


class NumericalNetPosterior(BayesNetPosterior):
    """`tables` count only the rows that are not open. The same rows give the same answer."""

    @cached_property
    def joint(self) -> Joint:
        data, tables = self.statistics, self.tables.items()
        counts = {node: table.counts for node, table in tables}
        cells = Cells(Network(self.model.graph, data.states, counts))
        if cells.size > MAX_CELLS:
            raise InputError(
                f"The tables have {cells.size:,} cells, and the limit is {MAX_CELLS:,} where a row "
                "shows a node but not its parent. Use fewer parents, or group their states."
            )
        alpha = cells.flat({node: np.full(x.counts.size, x.alpha) for node, x in tables})
        return Joint(cells, alpha, cells.flat(counts), data.open_rows, data.open_counts)

    @cached_property
    def fillings(self) -> Fillings:
        found, cells = fill(self.joint, np.random.default_rng(0)), self.joint.cells
        if not found.errors.max() < TRUSTED:
            node = max(self.model.nodes, key=lambda node: cells.table(node, found.errors).max())
            raise InputError(
                f"The gaps could not be integrated out: the chains disagree on the table of "
                f"{node!r}, of which the observed cells say too little. This is a limit of "
                "bayeszoo. Point the arrows from the columns that are always there to those with "
                "gaps, which is exact, or give a missing cell a label of its own, like 'not asked'."
            )
        return found

    @property
    def kept_rows(self) -> int:
        return int(self.statistics.open_counts.sum())

    @property
    def error(self) -> float:  # type: ignore[override]
        return float(self.fillings.errors.max())

    @cached_property
    def _evidence(self) -> tuple[float, float]:
        return log_evidence(self.joint, self.fillings, np.random.default_rng(1))

    @property
    def log_evidence(self) -> float:
        return self._evidence[0]

    @property
    def log_evidence_error(self) -> float:  # type: ignore[override]
        return self._evidence[1]

    @cached_property
    def parameters(self) -> list[Parameter]:
        """A row of a table that no gap touches keeps its Beta marginals."""
        joint, cells, parameters = self.joint, self.joint.cells, []
        own = (joint.alpha + joint.counts[: cells.size])[:, 0]
        own[np.isin(joint.block, joint.gappy_blocks)] = np.nan
        columns = own, cells.totals(own)[cells.row] - own, self.fillings.means, self.fillings.sds
        for node, name in self.statistics.unknown.items():
            a, b, mean, sd = (cells.table(node, each) for each in columns)
            coords = self.statistics.coords(self.model.graph.family(node))
            parameters.append(Parameter(name, stats.beta, {"a": a, "b": b}, coords, (mean, sd)))
        return parameters

    def marginal(self, label: str) -> Frozen:
        parameter, entry = self._entries[label if label in self._entries else self._respell(label)]
        if parameter.has_marginal[entry]:
            return parameter.marginal(entry)
        node = next(x for x, name in self.statistics.unknown.items() if name == parameter.name)
        cells, found = self.joint.cells, self.fillings
        at = [cells.first[node] + entry]
        own, totals = self._shapes[at], cells.totals(self._shapes)[cells.row[at]]
        mixture = BETA.mixed(np.ones(own.size), own, totals - own)
        first, moments = np.zeros(1, dtype=int), np.array([found.means[at], found.sds[at]])
        return numerical_family(lambda _: mixture, first, first, moments)(0)

    def log_density(self, point: Mapping[str, Array]) -> float:
        assert self.prior is not None
        if (log_prior := self.prior.log_density(point)) == -np.inf:
            return log_prior
        tables = {node: np.ones(table.counts.shape) for node, table in self.tables.items()}
        tables |= {node: point[name] for node, name in self.statistics.unknown.items()}
        with np.errstate(divide="ignore"):
            logs = np.log(self.joint.cells.flat(tables)).clip(-1e200)
        log_likelihood = self.joint.log_likelihoods(logs)[0].sum()
        return (
            log_prior + log_likelihood - self.log_evidence if log_likelihood > -1e200 else -np.inf
        )

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        cells, shapes = self.joint.cells, self._shapes
        logs = cells.log_draws(shapes[:, rng.choice(shapes.shape[1], count)], rng)
        drawn, unknown = np.exp(logs).clip(np.finfo(float).tiny), self.statistics.unknown.items()
        return {name: np.moveaxis(cells.table(node, drawn), -1, 0) for node, name in unknown}

    def mode(self) -> dict[str, Array]:
        raise InputError(
            "Where a row shows a node but not its parent, there need be no single highest point, "
            "so bayeszoo gives no MAP or ML estimate. summary() has the posterior means."
        )

    maximum_likelihood = mode

    def agrees_with(self, other: Any) -> bool:
        def numbers(data: Any) -> list[Any]:
            return [data.open_rows, data.open_counts, *(x.sums for x in data.families.values())]

        return all(map(np.array_equal, numbers(self.statistics), numbers(other.statistics)))

    @cached_property
    def network(self) -> Network:
        """From the mean counts. The product of the mean tables can be far from the data."""
        cells, shares = self.joint.cells, self.joint.cells.shares(self._shapes.mean(axis=1))
        tables = {node: cells.table(node, shares) for node in self.model.nodes}
        return Network(self.model.graph, self.statistics.states, tables)

    def simulate(self, rows: int | Source, random_seed: Seed = None) -> pd.DataFrame:
        return Posterior.simulate(self, rows, random_seed)

    def __repr__(self) -> str:
        return f"{super().__repr__()}\nNumerical: the estimated error is {self.error:.1g} sd."

    @cached_property
    def _shapes(self) -> Array:
        return np.asarray(self.joint.alpha + self.fillings.counts)

    @cached_property
    def _log_means(self) -> Array:
        return np.asarray(np.log(self.joint.cells.shares(self._shapes)))

    def _probabilities(self, query: Query) -> Array:
        def means(node: str, at: Any, some: slice) -> Array:
            return np.asarray(self.joint.cells.table(node, self._log_means)[*at, some])

        weights = query.of_dependent_tables().log_weights(self._shapes.shape[1], means)
        return np.asarray(softmax(logsumexp(weights, axis=0)))

    def _drawn(self, count: int, rng: np.random.Generator) -> Tables:
        chosen = rng.choice(self._shapes.shape[1], count)

        def drawn(node: str, at: Any, some: slice) -> Array:
            shapes = self.joint.cells.table(node, self._shapes)[at[:-1]][..., chosen[some]]
            return np.asarray(log_shares(shapes.mT, 1, rng)[..., 0].mT[..., at[-1], :])

        return drawn

    def _log_weights(self, target: str, codes: Mapping[str, Array]) -> Array:
        states = range(self.network.sizes[target])
        return np.column_stack([self._log_mean({**codes, target: state}) for state in states])

    def _score(self, codes: Mapping[str, Array], target: str | None, left_out: bool) -> Array:
        """Without a row, its probability is 1 / E[1 / its probability given the tables]."""
        if not left_out:
            rest = 0 if target is None else self._log_mean({**codes, target: -1})
            return self._log_mean(codes) - rest
        if target is None:
            return -self._log_mean(dict.fromkeys(codes, -1), codes)
        states = range(self.network.sizes[target])
        odds = [self._log_mean({**codes, target: state}, codes, target) for state in states]
        return np.asarray(-logsumexp(odds, axis=0))

    def _log_mean(
        self, above: Mapping[str, Any], below: Any = None, target: str | None = None
    ) -> Array:
        """log E[p(row above) / p(fitted row below)], which by default shows nothing.

        A cell that divides has its mean without one count, exactly. A sum that divides is drawn.
        """
        cells, rng = self.joint.cells, np.random.default_rng(2)
        columns = *above.values(), *(below or dict.fromkeys(above, -1)).values()
        pairs, which = distinct_rows(np.column_stack(np.broadcast_arrays(*columns)))
        means, inner = self._log_means, self._log_means
        if below:
            counts, alpha, less = self.fillings.counts, self.joint.alpha, np.ones((cells.size, 1))
            if target:
                cells.table(target, less)[:] = 0  # The total of its own table cancels.
            totals = (cells.totals(counts)[cells.row] - less).clip(0) + cells.totals(alpha)[
                cells.row
            ]
            loss = np.log(((counts - 1).clip(0) + alpha) / totals) - means
            inner = cells.log_draws(self._shapes, rng)
        result = np.full(len(pairs), -np.inf)
        for at in range(0, len(pairs), _ROWS_AT_ONCE):
            some, total = pairs[at : at + _ROWS_AT_ONCE], result[at : at + _ROWS_AT_ONCE]
            circuit = Circuit(cells, np.vstack(np.hsplit(some, 2)))
            powers = circuit.rows[: len(some)] - circuit.rows[len(some) :]
            dividing = powers[:, : cells.size].minimum(0)
            step = 1 + _NUMBERS_AT_ONCE // int(circuit.size + circuit.terms + len(some))
            for start in range(0, means.shape[1], step):
                values, _ = circuit.upwards(inner[:, start : start + step])
                values[: cells.size] = means[:, start : start + step]
                logs = powers @ values + (dividing @ loss[:, start : start + step] if below else 0)
                total[:] = np.logaddexp(total, logsumexp(logs, axis=1))
        return np.asarray(result[which] - np.log(means.shape[1]))
