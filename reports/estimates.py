"""What an exact posterior says, and how much of that rests on its prior."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from ..core.exhibits import Exhibit
from ..core.model.abilities import HOOKS
from ..core.posterior import Posterior
from .panels import Health, Panel, panel
from .templating import render

_PRIOR_FACTOR, _NOTABLE_SHIFT, _LONG = 10, 0.5, 20
_PRIOR_KINDS = {
    "fixed": "It is proper, and was fixed beforehand.",
    "data-dependent": "It was scaled to these data.",
    "improper": "It is improper.",
}


def estimates(posterior: Posterior, summary: pd.DataFrame) -> Panel:
    caption = "The exact mean, sd, median and 95% equal-tailed interval."
    if posterior.error:
        caption = (
            "The mean, sd, median and 95% equal-tailed interval. They are numerical: the means "
            f"have an estimated error of {posterior.error:.1g} sd."
        )
    if posterior.model.can("map") or posterior.model.can("ml"):
        caption += (
            " Beside them stand the joint mode of the posterior (MAP) and the maximum-likelihood "
            "estimate (ML), which has no prior."
        )
    if any(parameter.states for parameter in posterior.parameters):
        caption += " A state's mean is its probability, and 1 marks the state that is chosen."
    if summary.attrs["quantiles_from_draws"]:
        caption += " Where SciPy has no marginal, the quantiles come from seeded exact draws."
    table = summary.rename(columns={"map": "MAP", "ml": "ML"}).dropna(axis="columns", how="all")
    # A long variable goes last, lest the short ones be folded away behind it.
    variables = pd.Series([label.partition("[")[0] for label in table.index])
    is_long = variables.map(variables.value_counts()).to_numpy() > _LONG
    return panel(Exhibit("Estimates", caption, table=pd.concat([table[~is_long], table[is_long]])))


def facts(posterior: Posterior, credit: str, inabilities: bool = True) -> Panel:
    model = posterior.model
    count = f"{posterior.rows:,}"
    if posterior.dropped_rows:
        count += f", after {posterior.dropped_rows:,} with a missing value were left out"
    evidence = "None, under an improper prior."
    if posterior.log_evidence is not None:
        evidence = f"{posterior.log_evidence:,.4f}"
        if model.prior_kind == "data-dependent":
            evidence += ", data-dependent: the prior has seen the data, so no Bayes factor follows."
    listed = {
        "Data": credit,
        "Rows": count,
        "Prior": f"{model.describe_prior()}\n{_PRIOR_KINDS[model.prior_kind]}",
        "Log evidence": evidence,
    }
    if inabilities:  # Asking loads the model's program, and so PyMC.
        listed["It cannot"] = "; ".join(x.purpose for at, x in HOOKS.items() if not model.can(at))
    return Panel("", markup=Markup(render("facts.html", facts=listed)))


def prior_sensitivity(posterior: Posterior, summary: pd.DataFrame) -> Panel | None:
    table = summary[["mean", "sd"]].copy()
    for name, factor in (("weaker", 1 / _PRIOR_FACTOR), ("stronger", _PRIOR_FACTOR)):
        model = posterior.model.with_prior_strength(factor)
        if model is None:
            return None
        table[f"mean, {name} prior"] = model.posterior(posterior.digest).summary()["mean"]
    moves = table.iloc[:, 2:].sub(table["mean"], axis="index")
    shifts = moves.div(table["sd"], axis="index").mask(moves == 0, 0.0)
    table[["shift, weaker", "shift, stronger"]] = shifts.round(2).to_numpy()
    table = table.iloc[np.argsort(-shifts.abs().max(axis="columns").to_numpy(), kind="stable")]
    caption = (
        f"The posterior mean again, under a prior {_PRIOR_FACTOR} times weaker and one "
        f"{_PRIOR_FACTOR} times stronger. Shifts are in posterior sds, the largest first."
    )
    weaker, stronger = shifts.abs().max()
    reason = (
        f"The weaker prior moves a mean by at most {weaker:.2f} sd, and the stronger one by at "
        f"most {stronger:.2f} sd. "
    )
    if weaker > _NOTABLE_SHIFT:
        reason += "The prior in use shapes the conclusion."
    elif stronger > _NOTABLE_SHIFT:
        reason += "The data outweigh the prior in use, but a firmer belief would show."
    else:
        reason += "The conclusion rests on the data."
    health = None if np.isnan(weaker + stronger) else Health(weaker <= _NOTABLE_SHIFT, reason)
    return panel(Exhibit("Sensitivity to the prior", caption, table=table), health)
