"""bayeszoo list"""

import inspect

import click

from ...models import find_model, model_names


@click.command("list")
def command() -> None:
    """List the models and their examples.

    \b
    Example:
      bayeszoo list
    """
    for name in model_names():
        model = find_model(name)
        summary = " ".join((inspect.getdoc(model) or "").split("\n\n")[0].split())
        click.echo(f"{name}\n{click.wrap_text(summary, 96, '  ', '  ')}")
        for example in model.examples():
            click.echo(f"    {example.slug}: {example.question}")
