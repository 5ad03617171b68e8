"""Running a PyTensor graph without compiling it.

PyTensor's compiler spends 5 to 60 seconds on a model that then samples in one. Here the graph is
traced, in milliseconds, into a list of scalar instructions, and one kernel that is compiled once
runs any such list forwards for values and backwards for the gradient. A graph that is too large
for this, or uses an operation that has no rule here, raises `Untraceable`.
"""

from .recorder import Untraceable
from .tape import Tape
from .tracing import trace

__all__ = ["Tape", "Untraceable", "trace"]
