"""A Sphinx extension that writes api.md from the docstrings, which are Markdown, of `__all__`."""

import inspect
import textwrap
from functools import cached_property

import bayeszoo as bz
from bayeszoo.core.options import options_of

PUBLIC = {name: getattr(bz, name) for name in sorted(bz.__all__, key=str.lower)}


def part_of(thing):
    if inspect.isclass(thing) and issubclass(thing, bz.Model) and thing is not bz.Model:
        return "Models"
    if thing.__module__.startswith("bayeszoo.inference"):
        return "Checking and solving"
    return "Other classes" if inspect.isclass(thing) else "Other functions"


def signature(function, is_method=False):
    """Without annotations, many of which name the library's own aliases."""
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def directive(kind, heading, *paragraphs):
    fence = "`" * (5 if kind in ("class", "function") else 4)
    return f"{fence}{{py:{kind}}} {heading}\n\n" + "\n\n".join(paragraphs) + f"\n{fence}\n"


def prose(thing):
    return inspect.getdoc(thing) or ""


def members(cls, listed):
    """The documented ones, less those that a base class with an entry of its own has."""
    inherited = {name for base in cls.__mro__[1:] if base in listed for name in dir(base)}
    for name in sorted(set(dir(cls)) - inherited):
        member = inspect.getattr_static(cls, name)
        if name.startswith("_") or not member.__doc__:
            continue
        if isinstance(member, property | cached_property):
            yield directive("property", name, prose(member))
        elif inspect.isfunction(member):
            yield directive("method", name + signature(member, is_method=True), prose(member))


def options(cls):
    flags = options_of(cls) if part_of(cls) == "Models" else ()
    return "\n".join(f"- `{field.name}`: {option.help}" for field, option in flags)


def entry(name, thing, listed):
    if not inspect.isclass(thing):
        return directive("function", name + signature(thing), prose(thing))
    is_made_by_hand = name in PUBLIC and not issubclass(thing, BaseException)
    bases = [f"{{py:class}}`{x.__name__}`" for x in thing.__mro__[1:] if x in listed]
    return directive(
        "class",
        name + (signature(thing) if is_made_by_hand else ""),
        inspect.cleandoc(thing.__doc__ or ""),
        options(thing),
        f"It has all that {bases[0]} has." if bases else "",
        *members(thing, listed),
    )


def results():
    """The classes that the calls return, and the posteriors with methods of their own."""
    found, waiting = [], [bz.Posterior]
    for thing in filter(inspect.isfunction, PUBLIC.values()):
        found.append(thing.__annotations__.get("return"))
    while waiting:
        waiting += (children := waiting.pop().__subclasses__())
        found += [each for each in children if any(members(each, each.__mro__[1:]))]
    ours = (x for x in found if inspect.isclass(x) and x.__module__.startswith("bayeszoo"))
    return {x.__name__: x for x in ours if x.__name__ not in PUBLIC}


def write(app):
    parts = {name: {} for name in ("Checking and solving", "Models", "Other functions")}
    for name, thing in PUBLIC.items():
        parts.setdefault(part_of(thing), {})[name] = thing
    parts["What the calls return"] = dict(sorted(results().items()))
    listed = [thing for things in parts.values() for thing in things.values()]
    text = textwrap.dedent("""\
        # API reference

        After `import bayeszoo as bz`, these are `bz.verify`, `bz.BetaBinomial` and so on.

        ```{py:currentmodule} bayeszoo
        ```
    """)
    for title, things in parts.items():
        text += f"\n## {title}\n\n" + "\n".join(entry(*each, listed) for each in things.items())
    (app.srcdir / "api.md").write_text(text, encoding="utf-8")


def setup(app):
    app.connect("builder-inited", write)
