"""Models that are not in the zoo, and join it for the length of a test.

`exponential` is the model of the guide of version 1.0, letter for letter: never edit it.
`censored_waits` follows that guide too, with a second outcome. `tiny_process` keeps its rows.
"""

import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from bayeszoo import models
from bayeszoo.core.storable import STORABLE

GUESTS = ("censored-waits", "exponential", "tiny-process")
HERE = str(Path(__file__).parent)


@contextmanager
def visiting(name):
    for resident in models.model_names():
        models.find_model(resident)
    path = [*models.__path__, HERE]
    with mock.patch.object(models, "__path__", path), mock.patch.dict(STORABLE):
        try:
            yield models.find_model(name)
        finally:
            for key in [x for x in sys.modules if x.startswith(f"{models.__name__}.")]:
                if sys.modules[key].__file__.startswith(HERE):
                    del sys.modules[key]
