"""The classifier's posterior: class weights, Gaussians, and the linear rule where there is one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from ...core.classifiers.features import PLUG_INS
from ...core.classifiers.posterior import ClassifierPosterior
from ...core.errors import InputError, require_choice
from ...core.exhibits import Exhibit
from ...core.laws.families.dirichlet import Dirichlet
from ...core.laws.law import Law
from ...core.statistics.reduction import Digest
from .diagonal import IndependentGaussians
from .exact import JointGaussians

_MOST_WEIGHTS_SHOWN_UNASKED = 12


class GaussianClassifierPosterior(ClassifierPosterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        data = digest.statistics
        self._gaussians: IndependentGaussians | JointGaussians = (
            IndependentGaussians(model.features, model.prior, data, "Sigma")
            if model.covariance == "diagonal"
            else JointGaussians(model.features, model.prior_by_class(data.groups.names), data)
        )
        weights = Dirichlet(model.alpha, data.count[:, 0])
        super().__init__(model, digest, data.groups, weights, [self._gaussians])

    @property
    def distribution(self) -> Any:
        """The posterior of mu and Sigma in the prior's own type.

        Shared: a NormalInverseWishart with a class axis. Full: a dict of them by class.
        Diagonal: a dict by class of dicts by feature of NormalInverseGamma.
        """
        return self._gaussians.distribution

    def weights(self, plug_in: str = "map") -> pd.DataFrame:
        """The linear rule of a shared covariance at a point estimate, a row a class.

        `Intercept + weights @ x` is the log odds of a class against the first that has weight,
        so their softmax is the prediction. With two classes, the second row is the sigmoid's.
        """
        require_choice("plug_in", plug_in, PLUG_INS)
        if self.model.covariance != "shared" or not isinstance(self._gaussians, JointGaussians):
            raise InputError("Only a shared covariance gives a linear rule, and so weights.")
        with np.errstate(divide="ignore", invalid="ignore"):
            (mu,), (Sigma,) = self._gaussians.plug_in(plug_in)
            pi = self.class_weights.estimate(plug_in)
            first = int(np.argmax(pi > 0))
            mu = np.where(pi[:, None] > 0, mu, mu[first])
            slopes = cho_solve(cho_factor(Sigma), (mu - mu[first]).T).T
            intercepts = np.log(pi / pi[first]) - (slopes * (mu + mu[first])).sum(axis=1) / 2
        table = np.column_stack([intercepts, slopes])
        return pd.DataFrame(table, self.classes.names, ["Intercept", *self.model.features])

    def agrees_with(self, other: Law) -> bool:
        """Covariances between features have no marginal, so their scatter is compared too."""
        if not isinstance(other, GaussianClassifierPosterior) or not super().agrees_with(other):
            return False
        if self.model.covariance == "diagonal":
            return True
        ours, theirs = self.statistics, other.statistics
        sd = np.sqrt(ours.squares + np.diag(self.model.prior.scale))
        slack = 1e-6 * sd[:, :, None] * sd[:, None, :]
        return bool(np.all(np.abs(ours.scatter - theirs.scatter) <= slack))

    def findings(self) -> Sequence[Exhibit]:
        small = max(len(self.classes), len(self.model.features)) <= _MOST_WEIGHTS_SHOWN_UNASKED
        if self.model.covariance != "shared" or len(self.classes) < 2 or not small:
            return ()
        rule = "sigmoid" if len(self.classes) == 2 else "softmax"
        caption = (
            "At the joint posterior mode, the log odds of each class against the first are linear "
            f"in the features. Their {rule} is the plug-in prediction."
        )
        return [Exhibit(f"The {rule} weights", caption, table=self.weights())]
