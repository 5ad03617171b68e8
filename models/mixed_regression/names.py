"""What varies by group, and the names that both forms give it."""

import re
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from ...core.errors import InputError, listing
from ...core.formulas.design import Design
from .notation import Bar

MOST_VARIANCE_PARAMETERS = 4


class Effect(NamedTuple):
    """One column of a bar. Each group has a value of it."""

    term: str
    by: tuple[str, ...]
    stem: str
    dim: str
    """The dimension of its groups."""
    cor: str | None
    """The name of its correlation with the effect before it, if it has one."""

    @property
    def u(self) -> str:
        return f"u_{self.stem}"

    @property
    def sd(self) -> str:
        return f"sd_{self.stem}"


def effects_of(bars: Sequence[Bar], designs: Sequence[Design]) -> list[Effect]:
    _require_few(bars, designs)
    effects: list[Effect] = []
    dims: dict[tuple[str, ...], str] = {}
    for bar, design in zip(bars, designs, strict=True):
        groups = "_".join(bar.by)
        dim = dims.setdefault(bar.by, _identifier(f"{groups}_group", list(dims.values())))
        for at, term in enumerate(design.labels):
            if any((each.term, set(each.by)) == (term, set(bar.by)) for each in effects):
                raise InputError(
                    f"The formula lets {term} vary by {':'.join(bar.by)} twice. (x | g) has an "
                    "intercept too; (0 + x | g) has none."
                )
            words = groups if term == "Intercept" else f"{groups}_{term}"
            stem = _identifier(words, [each.stem for each in effects])
            cor = f"cor_{_identifier(groups, [])}" if at and bar.correlated else None
            effects.append(Effect(term, bar.by, stem, dim, cor))
    return effects


def _require_few(bars: Sequence[Bar], designs: Sequence[Design]) -> None:
    sizes = [len(design.labels) for design in designs]
    pairs = sum(n * (n - 1) // 2 for n, bar in zip(sizes, bars, strict=True) if bar.correlated)
    if sum(sizes) + pairs > MOST_VARIANCE_PARAMETERS:
        terms = listing(
            f"{term} | {':'.join(bar.by)}"
            for bar, design in zip(bars, designs, strict=True)
            for term in design.labels
        )
        raise InputError(
            f"The formula has {sum(sizes) + pairs} variance parameters beside sigma: {sum(sizes)} "
            f"sds ({terms}) and {pairs} for their correlations. They are integrated by quadrature, "
            f"whose cost multiplies with each, so the limit is {MOST_VARIANCE_PARAMETERS}. Drop a "
            f"term{', or write || to leave out the correlations' * bool(pairs)}."
        )


def _identifier(words: str, taken: Sequence[str]) -> str:
    """PyMC and netCDF refuse some characters in a name."""
    plain = re.sub(r"\W+", "_", words).strip("_") or "group"
    return next(name for n in count() if (name := plain + f"_{n + 1}" * bool(n)) not in taken)
