"""Check one step of a Gibbs sampler: a full conditional is proportional to the joint density."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from io import StringIO
from typing import Any

import numpy as np
import pymc as pm

from ....core.errors import InputError, listing
from ....core.laws.claims import Claim, bind_claim
from ....core.laws.claims.factors import naming_errors
from ....core.system.seeds import generator, recorded_seed
from ....core.types import Seed
from ....core.variables import Values, describe_point
from ...explain.correction import corrected
from ...programs.held import Held, place_of
from ...programs.pymc.natural import Bridge
from ..identity import check_identity
from ..verdict import Check, Verdict
from .settings import sampled_settings, scattered_settings
from .tables import check_table

__all__ = ["verify_conditional"]

_SETTINGS, _FEWEST_SETTINGS = 6, 4
_HEADLINES = {
    "pass": "The full conditional of {} matches the model.",
    "fail": "The full conditional of {} does not match the model.",
    "inconclusive": "The full conditional of {} could not be compared with the model.",
}


def verify_conditional(
    program: pm.Model, name: str | tuple[str, ...], conditional: Any, *, random_seed: Seed = None
) -> Verdict:
    """Judge whether `conditional` is the distribution of `name` given all the other variables.

    `conditional(point)` takes a dict of the other free variables and returns a frozen SciPy
    distribution, or a list of them for a batch. `name` may be one entry, such as "w[2]". For a
    block it is a tuple of names, and the function returns a dict claim, as `verify` takes, or a
    joint distribution such as `NormalInverseGamma`. The model needs no closed form.
    """
    seed = recorded_seed(random_seed)
    rng = generator(seed, "conditional")
    step = _Step(Bridge(program), name, conditional)
    checks = step.checks(scattered_settings(step.bridge, rng), rng, may_underflow=True)
    if not _settled(checks, step.has_excused):
        checks += step.checks(sampled_settings(step.bridge, rng), rng, may_underflow=False)
    check = _conclude(checks)
    headline = _HEADLINES[check.status].format(step.title)
    return Verdict((check,), headline, program=program, random_seed=seed)


class _Step:
    def __init__(self, bridge: Bridge, name: Any, conditional: Any) -> None:
        self.bridge, self.conditional = bridge, conditional
        self.names = tuple(name) if isinstance(name, tuple | list) and name else (name,)
        for each in self.names:
            place_of(each, bridge.variables)
        self.has_excused = False
        """Whether a failure was put down to underflow, which only MCMC's points can settle."""
        self.title = " and ".join(self.names)
        if not callable(conditional) or hasattr(conditional, "rvs"):
            self.conditional = lambda point: conditional

    def checks(
        self, settings: Iterable[Values], rng: np.random.Generator, may_underflow: bool
    ) -> list[Check]:
        """One for each setting of the other variables, up to the first that fails."""
        checks: list[Check] = []
        for setting in settings:
            held, log = Held(self.bridge, self.names, setting), StringIO()
            try:
                with np.errstate(all="ignore", under="log", over="log", call=log):
                    claimed = self._claimed(setting)
                claim = self._bound(claimed, held)
                check = check_table(held, claim, rng) or check_identity(held, claim, None, rng)
            except InputError as error:
                if log.getvalue() and may_underflow:
                    continue
                raise InputError(self._placed(str(error), setting)) from error
            if check.status == "fail":
                # Far from the posterior, a right formula such as exp(-d²) / sum may underflow.
                if log.getvalue() and may_underflow:
                    self.has_excused = True
                    continue
                if "corrections" not in check.details:
                    check = corrected(check, held, claim)
                return [replace(check, message=self._placed(check.message, setting))]
            checks.append(check)
            if sum(each.status == "pass" for each in checks) == _SETTINGS:
                break
        return checks

    def _others(self, setting: Values) -> Values:
        return {name: value for name, value in setting.items() if name not in self.names}

    def _claimed(self, setting: Values) -> Any:
        # Copies, so that a function that works in place cannot move the point.
        point = PointDict(
            {name: np.array(value)[()] for name, value in self._others(setting).items()}
        )
        with naming_errors(self.title, {}):
            return self.conditional(point)

    def _bound(self, claimed: Any, held: Held) -> Claim:
        if not isinstance(claimed, Mapping):
            claimed = {self.names if len(self.names) > 1 else self.names[0]: claimed}
        claim = bind_claim(claimed, held.variables, "this step")
        if absent := [name for name in self.names if name not in claim.variables]:
            raise InputError(f"The conditional has no distribution for {listing(absent)}.")
        return claim

    def _placed(self, message: str, setting: Values) -> str:
        others = self._others(setting)
        return f"{message} The point was {describe_point(others)}." if others else message


class PointDict(dict[str, Any]):
    """The argument of a conditional, which says what it holds when it is misread."""

    def __missing__(self, name: str) -> Any:
        raise InputError(
            f"The conditional reads point[{name!r}], but a point holds only the other free "
            f"variables: {listing(self) or 'there are none'}."
        )


def _settled(checks: list[Check], has_excused: bool) -> bool:
    statuses = [check.status for check in checks]
    return "fail" in statuses or (statuses.count("pass") >= _FEWEST_SETTINGS and not has_excused)


def _conclude(checks: list[Check]) -> Check:
    passed = [check for check in checks if check.status == "pass"]
    if failed := [check for check in checks if check.status == "fail"]:
        details = failed[0].details
        kept = {key: details[key] for key in ("fault", "corrections") if key in details}
        return replace(failed[0], name="conditional", details=kept)
    if len(passed) < _FEWEST_SETTINGS:
        reasons = [check.message for check in checks if check.status != "pass"]
        reasons.append("Too few points were found at which the model's density is finite.")
        return Check("conditional", "inconclusive", reasons[0], {"fault": None})
    points = sum(check.details["points"] for check in passed)
    message = (
        f"At each of {len(passed)} settings of the other variables, and {points:,} points in all, "
        "the claimed density is proportional to the model's joint density."
    )
    details = {"fault": None, "settings": len(passed), "points": points}
    return Check("conditional", "pass", message, details)
