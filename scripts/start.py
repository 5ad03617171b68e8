"""Install bayeszoo into .venv if need be, then run it.

    python3 scripts/start.py run       any bayeszoo command, here `bayeszoo run`
    python3 scripts/start.py test      the tests; further arguments go to pytest
    python3 scripts/start.py site      the manual, the API reference and the gallery as one site

Any Python 3 can parse this file, so that an old one gets the message below.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / ("installed" + extras)
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv, which takes a few minutes the first time...", file=sys.stderr)
    if not PYTHON.exists():
        # Without ensurepip, which some Linux distributions leave out.
        venv.create(ENVIRONMENT, symlinks=os.name != "nt")
    pip = [sys.executable, "-m", "pip", "--python", str(PYTHON), "install", "-q", "--no-compile"]
    if subprocess.call([*pip, "pip", "--editable", "." + extras], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed: see pip's message above.")
    # pip would compile on one core, and every library's own tests too.
    compiler = [str(PYTHON), "-m", "compileall", "-qq", "-j0", "-x", r"[/\\]tests[/\\]"]
    subprocess.call([*compiler, str(ENVIRONMENT)])
    stamp.write_text(wanted)


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 12):  # noqa: UP036
        found = sys.version.split()[0]
        sys.exit("bayeszoo needs Python 3.12 or newer, and this is " + found + ". Try python3.12.")
    if arguments[:1] == ["test"]:
        install("[test]")
        os.chdir(ROOT)
        command = [str(PYTHON), "-P", "-m", "pytest", "-n", "auto", "--maxprocesses", "4"]
        command += ["--dist", "loadfile", *arguments[1:]]
    elif arguments[:1] == ["site"]:
        install("[site]")
        command = [str(PYTHON), "-P", str(ROOT / "scripts/build_site.py"), *arguments[1:]]
    else:
        install("")
        command = [str(PYTHON), "-P", "-m", "bayeszoo", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
