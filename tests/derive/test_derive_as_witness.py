"""`derive` reads only the program, so it is a third witness of each conjugate example."""

import numpy as np
import pytest

import bayeszoo as bz
from bayeszoo.inference.exact.derive.target import MAX_SCALARS
from bayeszoo.models import find_model, model_names

EXAMPLES = {each.slug: each for name in model_names() for each in find_model(name).examples()}


@pytest.mark.parametrize("slug", EXAMPLES)
def test_derive_finds_the_closed_form(slug):
    model, table = EXAMPLES[slug].model, EXAMPLES[slug].load()
    exact = model.fit(table)
    if exact.error or len(exact.parameters[0].states) > 1 < len(exact.parameters):
        pytest.skip("not conjugate: numerical, or a sum over a discrete unknown")
    if sum(len(each.labels) for each in exact.parameters) > MAX_SCALARS:
        pytest.skip("beyond the size limit of derive")
    found = bz.derive(model.to_pymc(table))

    evidence = exact.log_evidence
    assert found.log_evidence == (None if evidence is None else pytest.approx(evidence, rel=1e-9))
    by_name = {each.name: each for each in found.parameters}
    for parameter in exact.parameters:
        (mean, sd), (found_mean, found_sd) = (
            parameter.mean_and_sd(),
            by_name[parameter.name].mean_and_sd(),
        )
        assert (np.abs(found_mean - mean) <= 1e-7 * sd).all()
        np.testing.assert_allclose(found_sd, sd, rtol=1e-7)
    draws = exact.draw(3, np.random.default_rng(0))
    for at in range(3):
        point = {name: values[at] for name, values in draws.items()}
        assert found.logpdf(point) == pytest.approx(exact.logpdf(point), abs=1e-7)
