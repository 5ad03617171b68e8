"""Bayesian models written twice, in PyMC and in closed form, and checked against each other."""

from importlib import import_module
from typing import Any

# Names load on first use, so that fitting a model never pays for PyMC, ArviZ or matplotlib.
_HOMES = {
    "DataWarning": "core.errors",
    "InputError": "core.errors",
    "Model": "core.model",
    "Posterior": "core.posterior",
    "NormalInverseGamma": "core.laws.families.normal_inverse_gamma",
    "NormalInverseWishart": "core.laws.families.normal_inverse_wishart",
    "read_table": "core.tables.sources",
    "BayesNet": "models.bayes_net",
    "BetaBinomial": "models.beta_binomial",
    "ChangePoint": "models.change_point",
    "GammaPoisson": "models.gamma_poisson",
    "GaussianClassifier": "models.gaussian_classifier",
    "GaussianProcess": "models.gaussian_process",
    "Hypotheses": "models.hypotheses",
    "LinearRegression": "models.linear_regression",
    "LogisticRegression": "models.logistic_regression",
    "MixedRegression": "models.mixed_regression",
    "NaiveBayes": "models.naive_bayes",
    "Normal": "models.normal",
    "PoissonRegression": "models.poisson_regression",
    "Revenue": "models.revenue",
    "Ridge": "models.ridge",
    "TimeSeries": "models.time_series",
    "check_independences": "models.bayes_net.structure",
    "choose_penalty": "models.ridge.penalty",
    "ridge_bias_variance": "models.ridge.bias_variance",
    "learn_structure": "models.bayes_net.structure",
    "load": "models",
    "read_bif": "models.bayes_net.bif",
    "score_structure": "models.bayes_net.structure",
    "LogDensity": "inference.programs.function",
    "from_numpyro": "inference.programs.numpyro",
    "Marginals": "core.laws.claims",
    "NotConjugate": "inference.exact.derive",
    "OutOfReach": "inference.exact.solve",
    "Verdict": "inference.checks.verdict",
    "calibrate": "inference.calls.calibrate",
    "conditionals": "inference.exact.conditionals",
    "derive": "inference.exact.derive",
    "read_draws": "inference.draws",
    "sample": "inference.calls.sample",
    "solve": "inference.exact.solve",
    "verify": "inference.calls.verify",
    "verify_conditional": "inference.calls.verify_conditional",
    "verify_draws": "inference.calls.verify_draws",
    "verify_kernel": "inference.calls.verify_kernel",
    "verify_mean_field": "inference.calls.verify_mean_field",
    "compare": "baselines.comparison",
    "report": "reports",
    "run": "reports.running",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
