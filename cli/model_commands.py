"""Commands of the form `bayeszoo VERB MODEL [DATA]`, with flags from what each model declares."""

import inspect
import shlex
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, replace
from typing import Any

import click

from ..core.errors import InputError, suggestion
from ..core.model import Model
from ..core.options import Option, options_of
from ..core.tables.sources import open_table
from ..models import find_model, model_names
from .options import Reader, flag_of, table_options
from .output import progress


class ModelCommands(click.Group):
    """A subcommand for each model, which calls `action(model, table, **flags)`."""

    def __init__(self, action: Callable[..., None]) -> None:
        self.template = click.command()(action)
        self.action = action
        super().__init__(
            action.__name__,
            help=self.template.help,
            subcommand_metavar="MODEL [DATA] [OPTIONS]",
            options_metavar="",
            epilog=f"`bayeszoo {action.__name__} MODEL --help` lists that model's flags.",
        )

    def list_commands(self, ctx: click.Context) -> list[str]:
        return model_names()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in model_names():
            ctx.fail(f"Unknown model {cmd_name!r}. {suggestion(cmd_name, model_names())}")
        cls = find_model(cmd_name)

        @table_options
        def run(data: str | None, read: Reader, **flags: Any) -> None:
            arguments = {field.name: flags.pop(field.name) for field, _ in options_of(cls)}
            given = {name: value for name, value in arguments.items() if value is not None}
            if data is None:
                example = cls.examples()[0]
                progress(f"No DATA given: using the example “{example.title}”.")
                self.action(replace(example.model, **given), open_table(example.load()), **flags)  # type: ignore[type-var]
            else:
                self.action(_model(cls, given), read(data), **flags)

        own = [_flag(field, option) for field, option in options_of(cls)]
        params = [click.Argument(["data"], required=False), *own, *self.template.params]
        return click.command(cmd_name, params=params, help=_help(cls, self.name))(run)


def parse_model(words: Sequence[str]) -> Model:
    """A model from words such as ["linear-regression", "--formula", "y ~ x"]."""
    cls = find_model(words[0] if words else "")
    command = click.Command(cls.name, params=[_flag(*each) for each in options_of(cls)])
    flags = command.make_context(cls.name, list(words[1:])).params
    return _model(cls, {name: value for name, value in flags.items() if value is not None})


def _flag(field: Field[Any], option: Option) -> click.Option:
    names = [flag_of(field.name), field.name]
    if option.parse is bool:
        return click.Option(names, is_flag=True, default=None, help=option.help)

    def parse(text: str) -> Any:
        try:
            return option.parse(text)
        except ValueError as error:
            raise click.BadParameter(f"{text[:60]!r}: {error}") from error

    note = "" if field.default is None else f"  [default: {field.default}]"
    note = "  [required with DATA]" if field.default is MISSING else note
    return click.Option(names, type=parse, metavar=field.name.upper(), help=option.help + note)


def _model(cls: type[Model], given: dict[str, Any]) -> Model:
    for field, option in options_of(cls):
        if field.default is MISSING and field.name not in given:
            raise InputError(f"{cls.name} needs {flag_of(field.name)}. {option.help}")
    return cls(**given)


def _help(cls: type[Model], verb: str | None) -> str:
    return (
        f"{inspect.getdoc(cls)}\n\nDATA is a CSV, TSV, Excel or Parquet file, a quoted glob, or - "
        "for standard input. Without it, the model's first example is used.\n\n"
        f"\b\nExample:\n  bayeszoo {verb} {cls.name} data.csv {example_flags(cls)}"
    )


def example_flags(cls: type[Model]) -> str:
    """The flags of the first example, as far as they are short enough to show."""
    words = []
    for example in cls.examples()[:1]:
        for field, option in options_of(cls):
            value = option.example or getattr(example.model, field.name)
            if option.parse is not bool and isinstance(value, str | int | float):
                words += [flag_of(field.name), shlex.quote(str(value))] * (value != field.default)
            elif field.default is MISSING:
                words += [flag_of(field.name), field.name.upper()]
    return " ".join(words)
