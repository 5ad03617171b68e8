"""The joint density of the paths about their means, from a sparse root of its precision."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from ...core.laws.sparse_qr import SparseQR
from ...core.types import Array


class Precision:
    """Each row of `pattern` is a combination of the paths: a shock, or a measured step's curve."""

    def __init__(self, model: Any, counts: Array) -> None:
        self.model, self.counts, length = model, counts[counts > 0], len(counts)
        lag, one = sparse.eye_array(length, k=-1), sparse.eye_array(length, format="csr")
        shocks = {"level": {"level": one - lag, "trend": -lag}, "trend": {"trend": one - lag}}
        if model.season:
            # The first sums of a cycle lack effects from before the start, and so are correlated.
            early = np.arange(1, min(model.season - 1, length))
            self.missing, axes = np.linalg.eigh(model.season - 1 - np.maximum.outer(early, early))
            sums = sum(sparse.eye_array(length, k=-k) for k in range(min(model.season, length)))
            turn = sparse.block_diag([[[1]], axes.T, sparse.eye_array(length - 1 - len(early))])
            shocks["season"] = {"season": turn @ sums}
        measured = dict.fromkeys(("level", "season"), one[counts > 0])
        rows = [*(shocks[part] for part in model.parts), measured]
        blocks = [[row.get(part) for part in model.parts] for row in rows]
        self.pattern = sparse.csr_array(sparse.block_array(blocks)).sorted_indices()
        self.plan = SparseQR(self.pattern)

    def log_density(self, offsets: Array, point: Mapping[str, Array]) -> float:
        """`offsets` are the paths less their means, a row a part."""
        parts, initial = self.model.parts, self.model.initial_sd
        sds: Array = np.outer([point[f"{part}_sd"] for part in parts], np.ones(offsets.shape[1]))
        sds[:, 0] = initial
        if self.model.season:
            early = slice(1, 1 + len(self.missing))
            sds[-1, early] = np.sqrt(sds[-1, early] ** 2 + initial**2 * self.missing)
        sds = np.append(sds, point["noise_sd"] / np.sqrt(self.counts))
        entries = self.pattern.data / np.repeat(sds, np.diff(self.pattern.indptr))
        root = self.plan.diagonal(self.plan.factor(entries[:, np.newaxis])[0])
        z = self.pattern @ offsets.ravel() / sds
        return float(np.log(root).sum() - (z @ z + offsets.size * np.log(2 * np.pi)) / 2)
