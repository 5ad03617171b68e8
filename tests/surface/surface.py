"""What users may rely on, a line each. To promise more, print these into promised.txt."""

import inspect

import click

import bayeszoo as bz
from bayeszoo import baselines
from bayeszoo.cli import main
from bayeszoo.cli.options import table_options

METHODS = {
    "Model": "fit to_pymc",
    "Posterior": "compare_groups estimate log_predictive logpdf loo marginal plot predict sample "
    "save simulate summary update",
    "Verdict": "raise_for_status to_dict",
}


def signature(name, value):
    if isinstance(value, type) and issubclass(value, Exception):
        return f"{name}, a kind of {value.__base__.__name__}"
    whole = inspect.signature(value)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return f"{name}{inspect.Signature([each for each in bare if each.name != 'self'])}"


def functions():
    for name in sorted(bz.__all__):
        if name not in METHODS:
            yield signature(f"bz.{name}", getattr(bz, name))
        for method in METHODS.get(name, "").split():
            yield signature(f"bz.{name}.{method}", getattr(getattr(bz, name), method))
    for name in sorted(baselines.__all__):
        yield signature(f"bz.baselines.{name}", getattr(baselines, name))


def flags(command):
    return [flag for each in command.params for flag in (*each.opts, *each.secondary_opts)]


def commands(group, path="bayeszoo"):
    reading = flags(click.command("reading")(table_options(lambda: None)))
    if group is main:
        yield f"READING is {' '.join(reading)}"
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            own = [flag for flag in flags(command) if flag not in reading]
            yield " ".join([path, name, *own] + ["READING"] * (set(reading) <= set(flags(command))))


def lines():
    return [*functions(), *commands(main)]


if __name__ == "__main__":
    print("\n".join(lines()))
