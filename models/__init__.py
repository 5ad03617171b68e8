"""The zoo: a folder a model, found by name. `beta_binomial` holds the model "beta-binomial"."""

import os
import pkgutil
from importlib import import_module

from ..core.errors import require_choice
from ..core.model import Model
from ..core.posterior import Posterior, saved


def model_names() -> list[str]:
    folders = pkgutil.iter_modules(__path__)
    return sorted(folder.name.replace("_", "-") for folder in folders if folder.ispkg)


def find_model(name: str) -> type[Model]:
    require_choice("model", name, model_names())
    members = vars(import_module(f"{__name__}.{name.replace('-', '_')}")).values()
    classes = [each for each in members if isinstance(each, type) and issubclass(each, Model)]
    return next(cls for cls in classes if getattr(cls, "name", None) == name)


def load(path: str | os.PathLike[str]) -> Posterior:
    """Read a posterior that `save` wrote. Nothing in the file is run as code."""
    return saved.load(path, find_model)
