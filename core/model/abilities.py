"""What a model may be able to do besides fitting, and the one member that makes it able."""

from typing import Literal, NamedTuple

type Ability = Literal[
    "stream", "collapse", "predict", "score", "leave one out", "simulate", "map", "ml"
]


class Hook(NamedTuple):
    owner: Literal["model", "program", "posterior"]
    member: str
    purpose: str
    """Completes "The model cannot ..."."""


HOOKS: dict[Ability, Hook] = {
    "stream": Hook("model", "statistics", "reduce its rows to statistics of a fixed size"),
    "collapse": Hook("program", "collapsed", "collapse its program onto sufficient statistics"),
    "predict": Hook("posterior", "predict_rows", "predict"),
    "score": Hook("posterior", "score", "score new rows"),
    "leave one out": Hook("posterior", "score_left_out", "score by exact leave-one-out"),
    "simulate": Hook("posterior", "generate", "simulate rows"),
    "map": Hook("posterior", "mode", "give the joint mode of its posterior"),
    "ml": Hook("posterior", "maximum_likelihood", "give a maximum-likelihood estimate"),
}
