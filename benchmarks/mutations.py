"""Does a slip in the code that makes a posterior ever get PASS? docs/independence.md explains.

python benchmarks/mutations.py [HOW_MANY] [WORD...]

Each word gets HOW_MANY mutants of its own, from the files that have it in their path. If they all
name models, such as mixed-regression, only those models' cases are fitted, which is far quicker.
"""

import gc
import linecache
import multiprocessing
import random
import resource
import runpy
import sys
import warnings
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
from mutants import live_functions, mutants_of
from mutation_cases import STATED
from scipy import stats

import bayeszoo as bz
from bayeszoo.core.fit_checks import without_fit_checks
from bayeszoo.inference.exact import corrections
from bayeszoo.models import find_model, model_names

ROOT = Path(bz.__file__).parent
PATTERNS = ["models/*/*.py", "core/laws/families/*.py", "core/statistics/*.py", "core/groups/*.py"]
PATTERNS += ["core/classifiers/posterior.py", "core/laws/integrated.py", "core/laws/special.py"]
PATTERNS += ["models/bayes_net/gaps/*.py", "core/glm/*.py", "core/laws/peaked/*.py"]
PATTERNS += ["core/posterior/hidden.py"]
NO_PART = ("program", "examples", "figures")
# Of these, only the lines that a fit, its draws, its density and its summary run are mutated.
PATHS = sorted(x for each in PATTERNS for x in ROOT.glob(each) if not x.stem.startswith(NO_PART))
WORDS = ["families", "linear_regression", "classifier", "bayes_net", "pooled", "revenue", "mixed"]
WORDS += ["glm", "peaked", "gaussian_process", "time_series", "change_point"]
TESTS = ROOT / "tests/independence/test_what_verify_takes_on_trust.py"
WATCHED = {str(path) for path in PATHS}
UNCHANGED, RAISES = "leaves the posterior as it was", "raises an error"
SAME, SECONDS_A_MUTANT, DRAWS = 1e-6, 12, 2000
QUANTILES = 0.01
"""In sds. A numerical answer's stated error is that of its means: its quantiles are rougher."""
FEW = 4
"""How many cases must be unchanged before a mutant is set aside, and how many are sampled."""


def stated_case(name):
    make, table = STATED[name]
    first = make().fit(table[: len(table) // 2])
    # What is left to its default is scaled to the first half, in both forms.
    return first.update(table[len(table) // 2 :]), first.model, table


def example_case(module, at, table):
    """The example is made afresh, since making its prior is code that may be mutated."""
    model = runpy.run_module(module)["EXAMPLES"][at].model
    return model.fit(table), model, table


def all_cases(models):
    stated = [name for name, (make, _) in STATED.items() if make().name in models]
    cases = {name: partial(stated_case, name) for name in stated}
    for model in models:
        for at, example in enumerate(find_model(model).examples()):
            module = find_model(model).part("examples").__name__
            cases[example.slug] = partial(example_case, module, at, example.load())
    return cases


def draws_of(posterior):
    return posterior.draw(DRAWS, np.random.default_rng(0))


def density_of(posterior, draws):
    points = [{name: each[at] for name, each in draws.items()} for at in range(2)]
    return np.array([*map(posterior.logpdf, points), posterior.log_evidence or 0])


def summary_of(posterior):
    return posterior.summary().select_dtypes("number").to_numpy(float)


def slack_of(posterior):
    """A numerical answer that moves within its own stated error has not changed."""
    return 5 * (posterior.error + posterior.log_evidence_error)


def drawn_apart(posterior, right):
    """Whether draws have another distribution, since a noise of the other sign is no slip."""
    ours, theirs = (
        np.hstack([each.reshape(DRAWS, -1) for each in draws.values()])
        for draws in (draws_of(posterior), right)
    )
    if not differs(ours, theirs):
        return False
    gaps = stats.ks_2samp(ours, theirs, method="asymp").statistic
    ranks = [np.corrcoef(stats.rankdata(each, axis=0).T) for each in (ours, theirs)]
    return not (gaps.max() < 0.08 and np.abs(ranks[0] - ranks[1]).max() < 0.16)


def differs(ours, theirs, allowed=0):
    if ours.shape != theirs.shape:
        return True
    return not np.isclose(ours, theirs, SAME, 1e-9 + np.nan_to_num(allowed), equal_nan=True).all()


class Study:
    def __init__(self, models):
        self.cases, self.right, self.reaching = all_cases(models), {}, defaultdict(dict)
        self.slack = {}
        for name, case in self.cases.items():
            sys.settrace(partial(self._note_line, name))
            posterior, model, table = case()
            draws = draws_of(posterior)
            self.right[name] = draws, density_of(posterior, draws), summary_of(posterior)
            sys.settrace(None)
            self.slack[name] = slack_of(posterior)
            assert verdict(posterior, model, table, checks="identity") == "pass", name
        self.tests = [f for name, f in runpy.run_path(TESTS).items() if name.startswith("test_")]
        self.functions = live_functions()

    def _note_line(self, name, frame, event, _):
        if (path := frame.f_code.co_filename) in WATCHED:
            self.reaching[path, frame.f_lineno][name] = self.reaching[path][name] = True
            return partial(self._note_line, name)
        return None

    def cases_of(self, mutant):
        line = linecache.getline(path := str(mutant.path), mutant.line)
        return list(self.reaching[path if line.startswith("_") else (path, mutant.line)])

    def by_identity(self, mutant):
        """The outcome, and the cases that passed with an unchanged program."""
        outcomes, unseen, names = {UNCHANGED}, [], self.cases_of(mutant)
        step = -(-len(names) // FEW)
        for at, name in enumerate(dict.fromkeys([*names[::step], *names])):
            if at >= FEW and "pass" not in outcomes:
                break
            draws, density, summary = self.right[name]
            try:
                fitted = self.cases[name]()
                slack, found = (
                    max(self.slack[name], slack_of(fitted[0])),
                    density_of(fitted[0], draws),
                )
                allowed = np.where(np.arange(summary.shape[1]) < 2, slack, max(slack, QUANTILES))
                margins = allowed * summary[:, 1:2] if slack else 0
                if differs(found, density, slack):
                    outcomes.add(status := verdict(*fitted, checks="identity"))
                    # A wrong integral moves the density and the evidence, but not their product.
                    joints = (each[:2] + each[2] for each in (found, density))
                    unseen += [name] * (status == "pass" and not differs(*joints, slack))
                elif differs(summary_of(fitted[0]), summary, margins) or drawn_apart(
                    fitted[0], draws
                ):
                    outcomes.add("pass")
                    unseen.append(name)
            except Exception:
                outcomes.add(RAISES)
            if "fail" in outcomes:
                return "FAIL by the identity", []
        return min(outcomes, key=["pass", "inconclusive", RAISES, UNCHANGED].index), unseen

    def by_sampling(self, name, draws):
        return verdict(*self.cases[name](), checks="mcmc", draws=draws), []

    def by_tests(self):
        try:
            for test in self.tests:
                test()
        except Exception:
            return "PASS, and fails a test of what verify takes on trust", []
        return "PASS, and nothing sees it", []

    @cache  # noqa: B019
    def draws(self, name):
        """No mutant that gets here has changed the program, so one run serves them all."""
        _, model, table = self.cases[name]()
        return bz.sample(model.to_pymc(table), random_seed=0)

    def outcome(self, mutant):
        found, unseen = self._forked(mutant, self.by_identity, mutant)
        for name in unseen[:FEW]:
            sampled, _ = self._forked(mutant, self.by_sampling, name, self.draws(name))
            if sampled in ("fail", RAISES):
                return "FAIL by sampling" if sampled == "fail" else RAISES
        return self._forked(mutant, self.by_tests)[0] if found == "pass" else found

    def _forked(self, mutant, work, *arguments):
        def child():
            resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_A_MUTANT,) * 2)
            mutant.install(self.functions)
            try:
                sender.send(work(*arguments))
            except Exception:
                sender.send((RAISES, []))

        receiver, sender = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join()
        return receiver.recv() if receiver.poll() else ("gives no answer in time", [])


def verdict(posterior, model, table, **options):
    return bz.verify(model.to_pymc(table), posterior, random_seed=0, **options).status


@without_fit_checks()
def main(count=35, *words):
    warnings.simplefilter("ignore")
    corrections._MOST_SCALARS = 0  # The wording of a failure costs more than finding it.
    words = [word.replace("-", "_") for word in words or WORDS]
    named = [model for model in model_names() if model.replace("-", "_") in words]
    study = Study(named if 0 < len(named) == len(words) else model_names())
    gc.freeze()
    for word in words:
        every = [x for at in PATHS if word in str(at.relative_to(ROOT)) for x in mutants_of(at)]
        reached = [each for each in every if study.cases_of(each)]
        chosen = random.Random(0).sample(reached, min(int(count), len(reached)))
        print(f"{word}: {len(chosen)} of {len(reached)} mutants that {len(study.cases)} cases run")
        counts = Counter()
        for mutant in chosen:
            counts[outcome := study.outcome(mutant)] += 1
            if outcome.startswith("PASS"):
                place = f"{mutant.path.relative_to(ROOT)}:{mutant.line}"
                print(f"  {outcome}: {place} {mutant.text}", flush=True)
        for outcome, number in counts.most_common():
            print(f"{number:5} {outcome}", flush=True)
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(f"{sum(each.ru_utime + each.ru_stime for each in usage):.0f} CPU seconds")


if __name__ == "__main__":
    main(*sys.argv[1:])
