"""The models and the brute-force reference that the benchmarks use."""

import runpy
from pathlib import Path
from types import SimpleNamespace

FOLDER = Path(__file__).absolute().parents[2] / "benchmarks"

hard, models = (
    SimpleNamespace(**runpy.run_path(str(FOLDER / f"solve_{name}.py")))
    for name in ("hard", "models")
)
