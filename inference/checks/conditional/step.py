"""A user's full conditional, bound to a program."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ....core.errors import InputError, listing
from ....core.laws.claims import bind_claim
from ....core.laws.claims.distributions import is_family
from ....core.laws.claims.factors import naming_errors
from ....core.laws.law import Law
from ....core.variables import Values
from ...programs.held import Held, place_of
from ...programs.program import Program


class Step:
    def __init__(self, program: Program, name: Any, conditional: Any) -> None:
        self._conditional = conditional
        self.names = tuple(name) if isinstance(name, tuple | list) and name else (name,)
        unknown = [x for x in self.names if isinstance(x, str) and x not in program.variables]
        owners = dict.fromkeys(each.partition("[")[0] for each in unknown)
        derived = [x for x in owners if x not in program.variables and x in program.deterministics]
        self.program = program.in_terms_of(derived) if derived else program
        for each in self.names:
            place_of(each, self.program.variables)
        self.title = " and ".join(self.names)
        self.read: set[str] = set()
        """The variables that the conditional has looked at so far."""
        self.underflowed = False
        """Whether the user's arithmetic left the range of floats, at the latest setting."""
        if not callable(conditional) or is_family(conditional):
            self._conditional = lambda point: conditional

    def others(self, setting: Values) -> Values:
        return {name: value for name, value in setting.items() if name not in self.names}

    def claim_at(self, held: Held) -> Law:
        # Copies, so that a function that works in place cannot move the point.
        point = PointDict({name: np.array(x)[()] for name, x in self.others(held.point).items()})
        self.underflowed = False
        with (
            np.errstate(all="ignore", under="call", over="call", call=self._note_underflow),
            naming_errors(self.title, {}),
        ):
            claimed = self._conditional(point)
        self.read |= point.read
        if not isinstance(claimed, Mapping):
            claimed = {self.names if len(self.names) > 1 else self.names[0]: claimed}
        claim = bind_claim(claimed, held.variables, "this step")
        if absent := [name for name in self.names if name not in claim.variables]:
            raise InputError(f"The conditional has no distribution for {listing(absent)}.")
        return claim

    def _note_underflow(self, kind: str, flag: int) -> None:
        self.underflowed = True


class PointDict(dict[str, Any]):
    """The argument of a conditional, which says what it holds when it is misread."""

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)

    def __missing__(self, name: str) -> Any:
        raise InputError(
            f"The conditional reads point[{name!r}], but a point holds only the other free "
            f"variables: {listing(self) or 'there are none'}."
        )
