"""The groups that the fitted rows have, by one column or by several together."""

from collections.abc import Sequence

import numpy as np

from ...core.tables.chunk import Chunk
from ...core.types import Array


class Grouping:
    def __init__(self, by: Sequence[str], fitted: Chunk) -> None:
        found = [fitted.groups(name) for name in by]
        self._levels = [levels for levels, _ in found]
        self._shape = [max(len(levels), 1) for levels in self._levels]
        keys = np.ravel_multi_index([codes for _, codes in found], self._shape)
        self._keys, self._fitted_codes = np.unique(keys, return_inverse=True)
        self._fitted = fitted

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def labels(self) -> list[str]:
        places = np.unravel_index(self._keys, self._shape)
        names = [np.array(x.names, object)[at] for x, at in zip(self._levels, places, strict=True)]
        labels = list(map(":".join, zip(*names, strict=True)))
        # Names that hold a colon can join into one label.
        is_clear = len(names) == 1 or len(set(labels)) == len(labels)
        return labels if is_clear else [":".join(map(repr, x)) for x in zip(*names, strict=True)]

    def codes(self, chunk: Chunk) -> Array:
        """Each complete row's group, or -1 for one that was not fitted."""
        if chunk is self._fitted:
            return self._fitted_codes
        codes = np.array([chunk.codes(levels, unknown_as_missing=True) for levels in self._levels])
        keys = np.ravel_multi_index(tuple(codes.clip(0)), self._shape)
        at = np.searchsorted(self._keys, keys).clip(max=len(self) - 1)
        return np.where((codes >= 0).all(axis=0) & (self._keys[at] == keys), at, -1)
