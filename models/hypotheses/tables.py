"""Description lengths, and the Bayesian, MAP and maximum-likelihood predictions."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import softmax

from ...core.errors import InputError
from ...core.exhibits import Exhibit
from ...core.tables.chunk import Chunk
from ...core.types import Array

if TYPE_CHECKING:
    from .exact import HypothesesPosterior

MAX_HISTORY_CELLS = 50_000_000
METHODS = {"bayes": "Bayesian", "map": "MAP", "ml": "maximum likelihood"}
_SHOWN = 20


def description_lengths(posterior: "HypothesesPosterior") -> pd.DataFrame:
    bits = np.abs([posterior.log_prior, posterior.log_likelihood]) / np.log(2)
    return pd.DataFrame(
        {"hypothesis_bits": bits[0], "data_bits": bits[1], "total_bits": bits.sum(axis=0)},
        index=pd.Index(posterior.model.hypotheses, name="hypothesis"),
    )


def history(posterior: "HypothesesPosterior", chunks: Iterable[Chunk]) -> pd.DataFrame:
    model = posterior.model
    codes = np.concatenate([chunk.codes(model.outcomes) for chunk in chunks])
    if len(codes) * (len(model.hypotheses) + 3 * len(model.outcomes)) > MAX_HISTORY_CELLS:
        raise InputError(
            f"The history of {len(codes):,} rows would have more than {MAX_HISTORY_CELLS:,} "
            "cells, the limit. Pass the first rows only."
        )
    model.require_possible(np.bincount(codes, minlength=len(model.outcomes)))
    log_likelihoods = np.cumulative_sum(posterior.log_table.T[codes], axis=0, include_initial=True)
    chances, predictions = _learned(posterior, log_likelihoods)
    predictions["ml"][0] = np.nan  # With no data, every hypothesis is as likely as any other.
    groups = {"posterior": pd.DataFrame(chances, columns=model.hypotheses)}
    for method, values in predictions.items():
        groups[method] = pd.DataFrame(values, columns=model.outcomes.names)
    return pd.concat(groups, axis=1).rename_axis("rows")


def findings(posterior: "HypothesesPosterior") -> list[Exhibit]:
    model = posterior.model
    lengths = description_lengths(posterior)
    most_probable = model.hypotheses[posterior.mode()["h"]]
    most_likely = model.hypotheses[posterior.maximum_likelihood()["h"]]
    lengths_caption = (
        "Bits needed to state a hypothesis, and then the data given it. The shortest total "
        f"belongs to the MAP hypothesis, {most_probable}; the fewest data bits to the "
        f"maximum-likelihood one, {most_likely}."
    )
    if len(lengths) > _SHOWN:
        lengths = lengths.nsmallest(_SHOWN, "total_bits")
        lengths_caption += f" These are the {_SHOWN} shortest."
    _, predictions = _learned(posterior, posterior.log_likelihood[np.newaxis])
    following = pd.DataFrame(
        {METHODS[method]: values[0] for method, values in predictions.items()},
        index=pd.Index(model.outcomes.names, name=model.target),
    )
    following_caption = (
        "The Bayesian prediction weighs every hypothesis by its posterior probability. The "
        "other two trust a single hypothesis."
    )
    return [
        Exhibit("Description lengths", lengths_caption, table=lengths),
        Exhibit("The next outcome", following_caption, table=following),
    ]


def _learned(
    posterior: "HypothesesPosterior", log_likelihoods: Array
) -> tuple[Array, dict[str, Array]]:
    """For each row of log likelihoods, the posterior and each method's prediction."""
    table = posterior.model.likelihood_matrix
    chances = softmax(posterior.log_prior + log_likelihoods, axis=1)
    return chances, {
        "bayes": chances @ table,
        "map": table[chances.argmax(axis=1)],
        "ml": table[log_likelihoods.argmax(axis=1)],
    }
