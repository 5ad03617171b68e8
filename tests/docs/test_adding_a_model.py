"""The folder that the manual describes is all that a new model needs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FILE = re.compile(r"^```py\n# (\S+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def test_the_model_is_short():
    files = FILE.findall((ROOT / "docs/adding-a-model.md").read_text())
    assert 0 < sum(code.count("\n") for _, code in files) <= 75


def test_one_folder_gives_commands_a_page_and_contract_tests(tmp_path):
    copy = tmp_path / "bayeszoo"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "bayeszoo*"))
    for name, code in FILE.findall((ROOT / "docs/adding-a-model.md").read_text()):
        (copy / name).parent.mkdir(exist_ok=True)
        (copy / name).write_text(code)

    def python(*arguments):
        done = subprocess.run(
            [sys.executable, "-P", "-m", *arguments],
            cwd=copy,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    # Gamma(1 + 12, 3 + 1297) has mean 0.01.
    assert " 0.01 " in python("bayeszoo", "fit", "exponential", "--rate", "3")
    assert "pass" in python("bayeszoo", "run", "exponential", "--out", "pages", "--seed", "0")
    assert "ExponentialPosterior" in (copy / "pages/air-conditioning.html").read_text()
    assert "could not be made" not in (copy / "pages/air-conditioning.html").read_text()
    assert " passed" in python("pytest", "tests/contract", "-k", "air-conditioning")
