import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Tests run in several processes, and threads on top of those only fight over the cores.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# As in the workers of `run`: a tenth of the time would go to looking for garbage.
gc.set_threshold(100_000)

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_configure(config):
    """Made-up tables seldom suit their model. A test of a warning asks for it."""
    config.addinivalue_line("filterwarnings", "ignore::bayeszoo.DataWarning")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of outside data with known answers, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data are not beside the checkout")
    return folder


@pytest.fixture
def ctrl_c():
    """A shell's background jobs ignore SIGINT, and so would their children."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
