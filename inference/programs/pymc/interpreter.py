"""PyTensor as plain Python, for graphs that run too few times to repay compiling them."""

from collections.abc import Iterator
from contextlib import contextmanager

import pytensor
from pytensor.compile.mode import Mode

PLAIN_PYTHON = Mode("py", None)


@contextmanager
def without_c_compiler() -> Iterator[None]:
    """Even in its Python modes, PyTensor would hand inner graphs to a C compiler if it had one."""
    with pytensor.config.change_flags(cxx=""):
        yield
