"""The priors on Gaussian features: their accepted forms, their defaults and their description."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.errors import InputError, listing
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma, of_one_mean
from ...core.laws.families.normal_inverse_wishart import NormalInverseWishart
from ...core.laws.families.stated import brief, parse_stated
from ...core.statistics.data_scale import DataScale
from ...core.statistics.moments import Moments

type FeaturePriors = tuple[NormalInverseGamma, ...]


def parse_prior(text: str) -> Any:
    forms = (
        "A prior is JSON with the keys mean, kappa, df and scale or, for independent "
        "features, mean, precision, shape and scale."
    )
    return parse_stated(text, forms, NormalInverseGamma, NormalInverseWishart)


def default_joint_prior(moments: Moments) -> NormalInverseWishart:
    """The weakest whole df under which Sigma has a mean: the variances within classes."""
    scale = DataScale.of(moments)
    df = len(scale.centre) + 2
    return NormalInverseWishart(scale.centre, scale.kappa.min(), df, np.diag(scale.variance))


def default_feature_priors(moments: Moments) -> FeaturePriors:
    """Each variance has the marginal that it has under the default joint prior."""
    scale = DataScale.of(moments)
    return tuple(
        NormalInverseGamma(centre, kappa, 1.5, variance / 2)
        for centre, kappa, variance in zip(scale.centre, scale.kappa, scale.variance, strict=True)
    )


def checked_feature_priors(prior: Any) -> Any:
    """One distribution for every feature, a tuple with one each, or a dict by feature."""
    if isinstance(prior, NormalInverseGamma):
        if not prior.weight_shape:
            return prior
        full = prior.of_size(*prior.weight_shape)
        if np.count_nonzero(full.precision) > len(full.mean):
            raise InputError("Independent features need a prior whose precision is diagonal.")
        pairs = zip(full.mean, np.diag(full.precision), strict=True)
        return tuple(NormalInverseGamma(*pair, prior.shape, prior.scale) for pair in pairs)
    entries = list(prior.values()) if isinstance(prior, Mapping) else prior
    if not isinstance(entries, list | tuple) or not all(
        isinstance(each, NormalInverseGamma) and each.weight_shape in ((), (1,)) for each in entries
    ):
        raise InputError(
            "Independent features take a NormalInverseGamma as their prior: one for all, a list "
            "with one a feature, or a dict by feature."
        )
    scalars = tuple(map(of_one_mean, entries))
    return dict(zip(prior, scalars, strict=True)) if isinstance(prior, Mapping) else scalars


def feature_priors(prior: Any, features: Sequence[str]) -> FeaturePriors:
    """A checked prior as one distribution a feature, in their order."""
    if isinstance(prior, NormalInverseGamma):
        return (prior,) * len(features)
    if len(prior) != len(features) or (isinstance(prior, dict) and set(prior) != set(features)):
        described = listing(prior) if isinstance(prior, dict) else f"{len(prior)} features"
        raise InputError(
            f"The prior describes {described}, but the {len(features)} numeric features are "
            f"{listing(features)}."
        )
    return tuple(prior[name] for name in features) if isinstance(prior, dict) else tuple(prior)


def describe_joint(prior: NormalInverseWishart) -> str:
    diagonal = np.count_nonzero(prior.scale) == prior.dimension
    scale = f"diagonal {brief(np.diag(prior.scale))}" if diagonal else brief(prior.scale)
    return (
        f"Sigma ~ InverseWishart(df {prior.df:g}, scale {scale}), "
        f"mu ~ Normal(mean {brief(prior.mean)}, covariance Sigma / {brief(prior.kappa)})"
    )


def describe_features(priors: FeaturePriors, variance: str) -> str:
    mean, precision, shape, scale = (
        brief([getattr(each, name) for each in priors])
        for name in ("mean", "precision", "shape", "scale")
    )
    return (
        f"{variance} ~ InverseGamma(shape {shape}, scale {scale}), "
        f"mu ~ Normal(mean {mean}, variance {variance} / {precision}), by class and feature"
    )
