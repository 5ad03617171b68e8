import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pymc as pm
import pytensor
from scipy import stats

import bayeszoo as bz


def test_verdicts_in_several_threads_leave_the_settings_as_they_were():
    def settings():
        return list(warnings.filters), pytensor.config.cxx, pytensor.config.mode, np.geterr()

    def counts():
        with pm.Model() as program:
            pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=[3, 5, 4])
        return program

    def verified(program):
        claim = stats.gamma(14, scale=1 / 4)
        whole = bz.verify(program, {"rate": claim}, checks=["identity"], random_seed=0)
        return whole.status, bz.verify_conditional(program, "rate", claim, random_seed=0).status

    verified(counts())  # Libraries add filters of their own when they are first imported.
    programs, before = [counts() for _ in range(4)], settings()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(verified, programs)) == {("pass", "pass")}
    assert settings() == before
