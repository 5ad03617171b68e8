"""The posterior sharpening as outcomes arrive."""

import numpy as np
from scipy import stats

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import subplots
from ...core.groups.figures import group_densities, shrinkage
from .exact import BetaBinomialPosterior
from .pooled import PooledShares


def exhibits(posterior: BetaBinomialPosterior | PooledShares) -> list[Exhibit]:
    if isinstance(posterior, PooledShares):
        return [shrinkage(posterior)]
    preview = posterior.preview
    if posterior.model.by or preview is None or not 1 < len(preview) == posterior.rows:
        return [group_densities(posterior)]
    rows = posterior.model.encode(preview, posterior.statistics)
    successes = np.cumsum([0, *rows["successes"]])
    trials = np.cumsum([0, *rows["trials"]])
    a, b = posterior.model.a + successes, posterior.model.b + trials - successes
    seen = np.arange(len(a))

    figure, (densities, path) = subplots(1, 2)
    theta = np.linspace(0, 1, 402)[1:-1]
    for step in np.unique([0, *np.geomspace(1, posterior.rows, 4).round().astype(int)]):
        label = f"after {step}" if step else "prior"
        densities.plot(theta, stats.beta.pdf(theta, a[step], b[step]), label=label)
    densities.set(xlabel="theta", ylabel="density")
    densities.legend(loc="upper left")
    path.fill_between(seen, *stats.beta.interval(0.95, a, b), alpha=0.2, label="95% interval")
    path.plot(seen, a / (a + b), label="posterior mean")
    tried = trials > 0
    path.plot(seen[tried], successes[tried] / trials[tried], "--", label="c/N")
    path.set(xlabel="rows seen", ylabel="theta", ylim=(-0.02, 1.02))
    path.legend()
    caption = (
        "Each row adds its counts to the Beta's, so the density narrows around the observed "
        "share. The prior keeps the early posterior mean away from 0 and 1, where the "
        "maximum-likelihood estimate c/N starts."
    )
    return [Exhibit("The posterior, row by row", caption, figure)]
