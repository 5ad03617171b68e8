"""A Sphinx extension that writes api.md from the docstrings, which are Markdown, of `__all__`."""

import inspect
import re
import textwrap

from sphinx.pycode import ModuleAnalyzer

import bayeszoo as bz
from bayeszoo.core.options import options_of

PUBLIC = {name: getattr(bz, name) for name in sorted(bz.__all__, key=str.lower)}
_LAW = "summary marginal sample logpdf log_evidence"
# What a user calls, by class. The other members are for those who write a model.
MEMBERS = {
    "Model": "fit to_pymc describe_prior keeps_rows",
    "Posterior": f"{_LAW} error conclusion estimate compare_groups predict log_predictive loo "
    "simulate fit_checks plot update save",
    "Verdict": "status headline checks raise_for_status detectable_shift "
    "detectable_width elbo elbo_error",
    "NormalInverseGamma": "logpdf rvs",
    "NormalInverseWishart": "logpdf rvs",
    "Derived": f"{_LAW} estimate factors",
    "Solved": f"{_LAW} error log_bayes_factor",
    "Conditionals": "step posterior",
    "Comparison": "bayes_factors",
    "PenaltyChoice": "model summary",
    "Structure": "",
    "Network": "query most_probable simulate to_bif",
    "BayesNetPosterior": "query most_probable network to_bif",
    "ChangePointPosterior": "change_times change_interval probability_of_no_change",
    "GaussianClassifierPosterior": "distribution weights",
    "HypothesesPosterior": "history description_lengths",
    "LogisticPosterior": "odds_ratios",
    "PoissonPosterior": "rate_ratios",
    "RevenuePosterior": "per_visitor",
    "SeriesPosterior": "forecast",
}


def part_of(thing):
    if inspect.isclass(thing) and issubclass(thing, bz.Model):
        return "Models"
    if thing.__module__.startswith("bayeszoo.inference"):
        return "Checking and solving"
    if thing is bz.Posterior:
        return "What the calls return"
    return "Other classes" if inspect.isclass(thing) else "Other functions"


def flags_of(thing):
    return options_of(thing) if part_of(thing) == "Models" and thing is not bz.Model else []


def signature(function, is_method=False):
    """Without annotations, many of which name the library's own aliases."""
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    if flags := {field.name for field, _ in flags_of(function)}:  # A fit sets the other keywords.
        parameters = [x for x in parameters if x.name in flags or x.kind != x.KEYWORD_ONLY]
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def directive(kind, heading, *paragraphs):
    fence = "`" * (5 if kind in ("class", "function") else 4)
    return f"{fence}{{py:{kind}}} {heading}\n\n" + "\n\n".join(paragraphs) + f"\n{fence}\n"


def prose(thing):
    return inspect.getdoc(thing) or ""


def member(cls, name):
    found = inspect.getattr_static(cls, name, None)
    if inspect.isfunction(found):
        return directive("method", name + signature(found, is_method=True), prose(found))
    if hasattr(found, "__get__"):
        return directive("property", name, prose(found))
    if not hasattr(cls, name) and name not in cls.__dataclass_fields__:
        raise AttributeError(f"{cls.__name__} has no {name}.")
    owners = (x for x in cls.__mro__ if x.__module__.startswith("bayeszoo"))
    docs = (
        ModuleAnalyzer.for_module(x.__module__).find_attr_docs().get((x.__name__, name))
        for x in owners
    )
    return directive("attribute", name, "\n".join(next(filter(None, docs), ())))


def options(cls):
    """The help of each flag, with other flags named as arguments."""
    text = "\n".join(f"- `{field.name}`: {option.help}" for field, option in flags_of(cls))
    return re.sub(r"--([a-z-]+)", lambda flag: f"`{flag[1].replace('-', '_')}`", text)


def entry(name, thing):
    if not inspect.isclass(thing):
        return directive("function", name + signature(thing), prose(thing))
    is_made_by_hand = name in PUBLIC and name not in ("Model", "Posterior", "Verdict")
    bases = [x.__name__ for x in thing.__mro__[1:] if x.__name__ in PUBLIC]
    return directive(
        "class",
        name + (signature(thing) if is_made_by_hand and not issubclass(thing, Exception) else ""),
        inspect.cleandoc(thing.__doc__ or ""),
        options(thing),
        f"It has all that {{py:class}}`{bases[0]}` has." if bases else "",
        *(member(thing, each) for each in MEMBERS.get(name, "").split()),
    )


def results():
    """The classes in MEMBERS that have no public name: posteriors, and what functions return."""
    found = [x.__annotations__.get("return") for x in PUBLIC.values() if inspect.isfunction(x)]
    waiting = [bz.Posterior]
    while waiting:
        waiting += (children := waiting.pop().__subclasses__())
        found += children
    classes = {each.__name__: each for each in filter(inspect.isclass, found)}
    return {name: classes[name] for name in MEMBERS if name not in PUBLIC}


def overview(things):
    lines = ["| Name | What it is |", "|---|---|"]
    for name, thing in things.items():
        about = (thing.__doc__ or "").strip().partition("\n")[0].replace("|", r"\|")
        lines.append(f"| {{py:obj}}`{name}` | {about} |")
    return "\n".join(lines) + "\n\n"


def write(app):
    titles = ("Checking and solving", "Models", "What the calls return", "Other functions")
    parts = {title: {} for title in titles}
    for name in sorted(PUBLIC, key=lambda x: not x.startswith(("verify", "Model"))):
        parts.setdefault(part_of(PUBLIC[name]), {})[name] = PUBLIC[name]
    parts["What the calls return"] |= results()
    text = textwrap.dedent("""\
        # API reference

        After `import bayeszoo as bz`, these are `bz.verify`, `bz.BetaBinomial` and so on.

        ```{py:currentmodule} bayeszoo
        ```
    """)
    text += "\n" + " · ".join(f"[{x}](#{x.lower().replace(' ', '-')})" for x in parts) + "\n"
    for title, things in parts.items():
        entries = (entry(*each) for each in things.items())
        text += f"\n## {title}\n\n{overview(things)}" + "\n".join(entries)
    (app.srcdir / "api.md").write_text(text, encoding="utf-8")


def setup(app):
    app.connect("builder-inited", write)
