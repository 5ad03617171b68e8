"""PyTensor as plain Python, for graphs that run too few times to repay compiling them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pymc as pm
import pytensor
from pytensor.compile.mode import Mode

from ....core.system.exclusive import LOCK, quietly
from ....core.types import Array

PLAIN_PYTHON = Mode("py", None)


@contextmanager
def without_c_compiler() -> Iterator[None]:
    """Even in its Python modes, PyTensor would hand inner graphs to a C compiler if it had one."""
    with LOCK, pytensor.config.change_flags(cxx=""):
        yield


def quiet_function(
    inputs: Sequence[Any], outputs: Sequence[Any], mode: Any = PLAIN_PYTHON, **options: Any
) -> Callable[..., list[Array]]:
    with without_c_compiler():
        compiled = pm.compile(inputs, list(outputs), mode=mode, on_unused_input="ignore", **options)
    return quietly()(lambda *arguments: list(compiled(*arguments)))
