"""What users may rely on, a line each. To promise more, print these into promised.txt."""

import inspect
import json
import tempfile
from contextlib import chdir

import click
import pandas as pd
import pymc as pm
from click.testing import CliRunner

import bayeszoo as bz
from bayeszoo import baselines
from bayeszoo.cli import main
from bayeszoo.cli.options import table_options
from bayeszoo.models import find_model
from bayeszoo.models.bayes_net.examples import COMMUTE

# By kind of object, the attributes and methods that are promised. `objects` makes one of each kind.
LAW = "log_evidence logpdf marginal sample summary"
MEMBERS = {
    "Model": "columns describe_prior fit name prior_kind response to_pymc",
    "Posterior": f"{LAW} compare_groups conclusion dropped_rows error estimate fit_checks "
    "log_evidence_error log_predictive loo model plot predict rows save simulate update",
    "BayesNetPosterior": "most_probable network query to_bif",
    "BetaBinomialPosterior": "a b",
    "ChangePointPosterior": "change_interval change_times log_evidence_no_change "
    "probability_of_no_change",
    "GammaPoissonPosterior": "rate shape",
    "GaussianClassifierPosterior": "classes distribution weights",
    "HypothesesPosterior": "description_lengths history probabilities",
    "LogisticPosterior": "odds_ratios pareto_k",
    "NormalPosterior": "distribution",
    "PoissonPosterior": "pareto_k rate_ratios",
    "RevenuePosterior": "per_visitor",
    "TimeSeriesPosterior": "forecast",
    "RegressionPosterior": "distribution",
    "RidgePosterior": "distribution",
    "LeaveOneOut": "elpd elpd_i se target",
    "NormalInverseGamma": "logpdf mean precision rvs scale shape",
    "NormalInverseWishart": "df kappa logpdf mean rvs scale",
    "Verdict": "checks claim detectable_shift detectable_width draws elbo elbo_error exact "
    "headline notes program raise_for_status random_seed ranks status to_dict",
    "Check": "details message name status table",
    "Derived": f"{LAW} estimate factors",
    "Factor": "family parameters",
    "Conditionals": "latex missing posterior step to_dict",
    "Conditional": "by_entry family latex name one_at_a_time parameters",
    "Network": "edges most_probable nodes query simulate states to_bif",
    "Structure": "edges method nodes rows score score_name to_dict undirected",
    "PenaltyChoice": "by_evidence by_loo model rows scores summary weights",
    "Comparison": "bayes_factors conclusions folds held_out level rows table target",
    "baselines.GradientDescentRegressor": "coef_ intercept_ n_iter_ partial_fit path_ path_steps_ "
    "rate_",
    "baselines.KNNClassifier": "classes_ errors k_ predict_proba validation_error_",
    "baselines.KNNDensity": "k_ score_samples",
    "baselines.KNNRegressor": "errors k_ validation_error_",
    "baselines.KernelDensity": "loo_score sample score_samples width_",
    "baselines.ZooEstimator": "posterior_",
}
ONLY_MEMBERS = ("Model", "Posterior", "Verdict")

TABLE = {
    "x": [1, 2, 3, 4, 5, 6] * 2,
    "y": [2, 4, 5, 9, 9, 13, 1, 5, 7, 7, 11, 12],
    "g": [*"ab"] * 6,
}
JSON_COMMANDS = (
    "bias-variance --simulations 3",
    "check-structure net.csv --edges weather->traffic",
    "choose-penalty",
    "compare table.csv --folds 2 --no-baselines --bayes-factors "
    "--model 'ridge --formula y~x --penalty 1 --penalize-intercept' "
    "--model 'ridge --formula y~x --penalty 2 --penalize-intercept'",
    "compare table.csv --folds 2 --no-baselines --model 'naive-bayes --target g'",
    "density table.csv",
    "fit normal table.csv --target y --by g --loo --save saved.json",
    "gradient-descent table.csv --target y --features x",
    "knn table.csv --target y --folds 2",
    "learn-structure net.csv",
    "query net.bif traffic --evidence weather=rain",
    "ridge-bias-variance --simulations 20",
    "update saved.json table.csv",
    "verify beta-binomial --draws draws.csv",
)
BY_LABEL = {"bayes_factors", "estimates", "groups", "parameters", "table"}
OF_THE_DATA = {"evidence", "state", "weights"}


def signature(name, value):
    if isinstance(value, type) and issubclass(value, Exception):
        return f"{name}, a kind of {value.__base__.__name__}"
    whole = inspect.signature(value)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return f"{name}{inspect.Signature([each for each in bare if each.name != 'self'])}"


def functions():
    for name in sorted(bz.__all__):
        if name not in ONLY_MEMBERS:
            yield signature(f"bz.{name}", getattr(bz, name))
    for name in sorted(baselines.__all__):
        yield signature(f"bz.baselines.{name}", getattr(baselines, name))


def objects():
    def fitted(name):
        example = find_model(name).examples()[0]
        return example.model.fit(example.load())

    model = bz.BetaBinomial("g", success="a")
    posterior, X, y = model.fit(TABLE), [[x] for x in TABLE["x"]], TABLE["y"]
    verdict = bz.verify_draws(posterior.sample(random_seed=0), posterior)
    with pm.Model() as program:
        pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=3)
    derived = bz.derive(program)
    return {
        "Model": model,
        "Posterior": posterior,
        "BayesNetPosterior": fitted("bayes-net"),
        "BetaBinomialPosterior": posterior,
        "ChangePointPosterior": fitted("change-point"),
        "LogisticPosterior": fitted("logistic-regression"),
        "PoissonPosterior": fitted("poisson-regression"),
        "RevenuePosterior": fitted("revenue"),
        "TimeSeriesPosterior": fitted("time-series"),
        "GammaPoissonPosterior": fitted("gamma-poisson"),
        "GaussianClassifierPosterior": fitted("gaussian-classifier"),
        "HypothesesPosterior": fitted("hypotheses"),
        "NormalPosterior": fitted("normal"),
        "RegressionPosterior": fitted("linear-regression"),
        "RidgePosterior": fitted("ridge"),
        "LeaveOneOut": posterior.loo(TABLE),
        "NormalInverseGamma": bz.NormalInverseGamma(0, 1, 1, 1),
        "NormalInverseWishart": bz.NormalInverseWishart([0, 0], 1, 4, [[1, 0], [0, 1]]),
        "Verdict": verdict,
        "Check": verdict.checks[0],
        "Derived": derived,
        "Factor": derived.factors["rate"],
        "Conditionals": (found := bz.conditionals(program)),
        "Conditional": found["rate"],
        "Network": COMMUTE,
        "Structure": bz.learn_structure(TABLE, columns=["g"]),
        "PenaltyChoice": bz.choose_penalty("y ~ x", TABLE, penalties=[1]),
        "Comparison": bz.compare({"a": model}, TABLE, folds=2, baselines=False),
        "baselines.GradientDescentRegressor": baselines.GradientDescentRegressor().fit(X, y),
        "baselines.KNNClassifier": baselines.KNNClassifier().fit(X, TABLE["g"]),
        "baselines.KNNDensity": baselines.KNNDensity().fit(X),
        "baselines.KNNRegressor": baselines.KNNRegressor().fit(X, y),
        "baselines.KernelDensity": baselines.KernelDensity().fit(X),
        "baselines.ZooEstimator": baselines.ZooEstimator(bz.Ridge("y ~ .", 1)).fit(X, y),
    }


def members():
    for kind, each in objects().items():
        for name in sorted(MEMBERS[kind].split()):
            value = getattr(each, name)
            line = f"bz.{kind}.{name}"
            yield signature(line, value) if inspect.ismethod(value) else line


def keys(document, path):
    """A line for each kind of object in a JSON document, with its keys. * stands for a label."""
    name = path.split()[-1].split(".")[-1]
    if isinstance(document, list):
        for item in document:
            kind = item.get("name", "") if isinstance(item, dict) else ""
            yield from keys(item, f"{path}[{kind}]")
    elif isinstance(document, dict) and name in BY_LABEL:
        for item in document.values():
            yield from keys(item, f"{path}.*")
    elif isinstance(document, dict) and name not in OF_THE_DATA:
        yield f"{path} has {' '.join(sorted(document))}"
        for key, item in sorted(document.items()):
            yield from keys(item, f"{path}{' ' if name == '--json' else '.'}{key}")


def json_keys():
    lines = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        pd.DataFrame(TABLE).to_csv("table.csv", index=False)
        COMMUTE.simulate(100, random_seed=0).to_csv("net.csv", index=False)
        COMMUTE.to_bif("net.bif")
        candy = bz.BetaBinomial.examples()[0]
        theta = candy.model.fit(candy.load()).marginal("theta").rvs(1000, random_state=0)
        pd.DataFrame({"chain": 0, "draw": range(1000), "theta": theta}).to_csv(
            "draws.csv", index=False
        )
        for words in JSON_COMMANDS:
            result = CliRunner().invoke(main, f"{words} --json", catch_exceptions=False)
            assert result.stdout, result.output
            lines += keys(json.loads(result.stdout), f"bayeszoo {words.split()[0]} --json")
    return dict.fromkeys(lines)


def flags(command):
    return [flag for each in command.params for flag in (*each.opts, *each.secondary_opts)]


def commands(group, path="bayeszoo"):
    reading = flags(click.command("reading")(table_options(lambda: None)))
    if group is main:
        yield f"READING is {' '.join(reading)}"
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            own = [flag for flag in flags(command) if flag not in reading]
            yield " ".join([path, name, *own] + ["READING"] * (set(reading) <= set(flags(command))))


def lines():
    return [*functions(), *members(), *commands(main), *json_keys()]


if __name__ == "__main__":
    print("\n".join(lines()))
