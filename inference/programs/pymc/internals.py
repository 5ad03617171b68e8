"""What inference takes from below PyMC's top level. Look here before raising its upper bound."""

from pymc.backends.arviz import coords_and_dims_for_inferencedata, find_observations
from pymc.blocking import RaveledVars
from pymc.distributions.censored import CensoredRV
from pymc.distributions.transforms import _default_transform as default_transform
from pymc.distributions.truncated import TruncatedRV
from pymc.initial_point import make_initial_point_expression
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import local_check_parameter_to_ninf_switch, replace_rvs_by_values
from pymc.pytensorf import find_rng_nodes, replace_rng_nodes, reseed_rngs, rewrite_pregrad
from pymc.sampling.mcmc import assign_step_methods, instantiate_steppers
from pymc.step_methods.compound import CompoundStep

__all__ = [
    "CensoredRV",
    "CompoundStep",
    "RaveledVars",
    "TruncatedRV",
    "assign_step_methods",
    "coords_and_dims_for_inferencedata",
    "default_transform",
    "find_observations",
    "find_rng_nodes",
    "instantiate_steppers",
    "local_check_parameter_to_ninf_switch",
    "make_initial_point_expression",
    "replace_rng_nodes",
    "replace_rvs_by_values",
    "reseed_rngs",
    "rewrite_pregrad",
    "transformed_conditional_logp",
]
