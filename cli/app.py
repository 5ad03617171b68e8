"""Finding the commands, and turning errors and warnings into what a terminal expects."""

import atexit
import gc
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from importlib import import_module
from typing import Any

import click

from ..core.errors import DataWarning, InputError
from ..core.system.progress import showing_progress
from . import commands, groups

_BAD_INPUT, _INTERRUPTED, _CLOSED_PIPE = 2, 130, 141


class _Commands(click.Group):
    """Loads a command only when it is used, so that each pays only for its own imports."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return sorted(module.name.replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        module = f"{commands.__name__}.{cmd_name.replace('-', '_')}"
        return import_module(module).command if cmd_name in self.list_commands(ctx) else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = self.list_commands(ctx)
        helps = {name: self.get_command(ctx, name).get_short_help_str(100) for name in names}
        width = max(map(len, names))
        for group, members in groups.IN_ORDER.items():
            with formatter.section(group):
                formatter.write_dl((x.ljust(width), helps[x]) for x in names if x in members)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(), showing_progress():
            warnings.simplefilter("always", DataWarning)
            # Each once, though a command may pass over its table several times.
            say = cache(lambda text: click.echo(f"Warning: {text}", err=True))
            warnings.showwarning = lambda message, *_, **__: say(str(message))
            with _exit_statuses():
                return super().invoke(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_statuses():
            return super().parse_args(ctx, args)


@contextmanager
def _exit_statuses() -> Iterator[None]:
    try:
        with _whole_output():
            yield
    except BrokenPipeError:
        sys.exit(_CLOSED_PIPE)
    except (InputError, OSError, MemoryError) as error:
        with suppress(OSError):
            click.echo(f"Error: {str(error) or 'out of memory'}", err=True)
        sys.exit(_BAD_INPUT)
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        sys.exit(_INTERRUPTED)


@contextmanager
def _whole_output() -> Iterator[None]:
    """Standard output that raises if it is cut short, which an unbuffered one does not."""
    out = sys.__stdout__
    if out is None or sys.stdout is not out:
        yield
        return
    with (
        open(out.fileno(), "w", 1, out.encoding, out.errors, closefd=False) as buffered,
        redirect_stdout(buffered),
    ):
        yield


@click.group(
    "bayeszoo",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="bayeszoo")
def main() -> None:
    """Bayesian models written twice, in PyMC and in closed form, and checked against each other.

    \b
    Examples:
      bayeszoo run
      bayeszoo fit beta-binomial candies.csv --target flavor --success cherry
      bayeszoo verify linear-regression data.csv --formula "y ~ x" --report report.html

    Exit status: 0 success or pass, 1 a check failed, 2 bad input, 3 inconclusive.
    """
    # Collecting pandas and SciPy on the way out takes a tenth of a small fit's time.
    atexit.register(gc.freeze)
