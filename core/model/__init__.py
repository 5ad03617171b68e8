"""What every model is: column names, a prior, and two forms that share nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from ..errors import InputError
from ..exhibits import Example, Study
from ..fit_checks import warn_of_failures
from ..options import options_of
from ..posterior import Posterior
from ..statistics import KeptRows
from ..statistics.reduction import Digest, reduce_table, refuse_tiny_columns
from ..tables.chunk import Chunk
from ..tables.sources import open_table
from ..tables.table import Table
from ..types import Array, Coords, Label, Rows, Source
from .abilities import HOOKS, Ability

if TYPE_CHECKING:
    import pymc as pm

type PriorKind = Literal["fixed", "data-dependent", "improper"]


class Task(NamedTuple):
    """A column to predict, and the columns of numbers and of labels to predict it from."""

    target: str
    has_classes: bool
    numeric: Sequence[str]
    labelled: Sequence[str]
    classes: Sequence[Label] = ()
    has_counts: bool = False
    rows: int = 0
    weights: int = 0
    """Of a regression on all those columns."""


@dataclass(frozen=True, eq=False)
class Origin:
    """What `to_pymc` made a program from. The user may have changed the program since."""

    model: "Model"
    table: Table
    statistics: Any
    collapsed: bool

    @staticmethod
    def of(program: object) -> "Origin | None":
        return getattr(program, "zoo_origin", None)


class Model(ABC):
    """An immutable value: column names and a prior. Subclasses are frozen dataclasses.

    The least that one gives is a `name`, a `target` (or its `columns`), a `posterior_type`, and
    `rowwise` in the module `program` beside it. That module, `figures` (`exhibits`) and `examples`
    (`EXAMPLES`, and perhaps `STUDIES`) load only when needed.
    """

    name: ClassVar[str]
    """The name on the command line and in saved files."""
    prior_arguments: ClassVar[str | None] = None
    """The arguments that state the whole prior, for a message that asks for them."""
    prediction_options: ClassVar[Mapping[str, str]] = {}
    """Help for each further keyword of `predict_rows`. Each is a flag of `bayeszoo predict`."""
    advice_on_gaps: ClassVar[str] = ""
    """Follows the warning that rows were left out."""
    advice_on_scores: ClassVar[str] = ""
    """A warning for when its log scores are set beside those of another kind of model."""

    def fit(self, table: Source) -> Posterior:
        """The exact posterior, from a DataFrame, a dict of columns or a file.

        Each check of fit that fails is a `DataWarning`.
        """
        model, digest = self._settled_on(self.open(table))
        posterior = model.posterior(digest)
        warn_of_failures(posterior.fit_checks)
        return posterior

    def to_pymc(self, table: Source, collapsed: bool = False) -> "pm.Model":
        """The PyMC model: a term a row or, if `collapsed`, on the sufficient statistics."""
        table = self.open(table)
        model, digest = self._settled_on(table)
        program = model.program(table, digest, collapsed)
        program.zoo_origin = Origin(model, table, digest.statistics, collapsed)
        return program

    def can(self, ability: Ability) -> bool:
        """Whether this model defines the member that `HOOKS` names."""
        owner, member, _ = HOOKS[ability]
        if owner == "program":
            return hasattr(self.part("program"), member)
        own, base = (type(self), Model) if owner == "model" else (self.posterior_type(), Posterior)
        return getattr(own, member) is not getattr(base, member)

    def require(self, *abilities: Ability) -> None:
        for ability in abilities:
            if not self.can(ability):
                raise self.inability(ability)

    def inability(self, ability: Ability) -> InputError:
        return InputError(f"The {self.name} model cannot {HOOKS[ability].purpose}.")

    # What a model declares.

    @abstractmethod
    def posterior_type(self) -> type[Posterior]:
        """The form that needs no MCMC."""

    @property
    def response(self) -> str | None:
        """What is predicted and scored, or None if the caller names a column."""
        return getattr(self, "target", None)

    @property
    def given_columns(self) -> Sequence[str]:
        """The columns that the model conditions on and cannot generate."""
        return ()

    @property
    def columns(self) -> Sequence[str]:
        """The columns that a prepared model reads."""
        return [self.response, *self.given_columns]  # type: ignore[list-item]

    @property
    def time_columns(self) -> Sequence[str]:
        """Those of `columns` that are read by `Chunk.times`, and so may hold dates."""
        return ()

    @property
    def required_columns(self) -> Sequence[str]:
        """A row that lacks one of these is left out, and counted."""
        return self.columns

    @property
    def keeps_rows(self) -> bool:
        """Whether the posterior, and so its saved file, holds the data themselves."""
        return not self.can("stream")

    @property
    def predicts_labels(self) -> bool:
        """Whether predictions are labels with their probabilities, and not numbers."""
        return False

    @property
    def prior_kind(self) -> PriorKind:
        return "fixed"

    def describe_prior(self) -> str:
        """The resolved prior in a line or two, with its parameterisation spelled out."""
        given = {field.name: getattr(self, field.name) for field, _ in options_of(self)}
        numbers = [f"{name} {x:g}" for name, x in given.items() if type(x) in (int, float)]
        return ", ".join(["as in the model's program", *numbers])

    def with_prior_strength(self, factor: float) -> Self | None:
        """A resolved model whose prior is worth `factor` times the rows, if that has a meaning."""
        return None

    def observed(self, chunk: Chunk) -> Array:
        """The values of a numeric response, on the scale on which it is predicted."""
        return chunk.numbers(str(self.response))

    def unusable(self, chunk: Chunk) -> Array:
        """Which rows are left out."""
        return chunk.incomplete(self.required_columns)

    def prepare(self, table: Table) -> Self:
        """Settle which columns are read and how. A prepared model returns itself."""
        return self

    def statistics(self, chunk: Chunk) -> Any:
        """Check complete rows, perhaps none, and reduce them to what has `merge` and `emptied`."""
        # Here a bad cell is still known by its place in the file, and a label by its spelling.
        self.encode(chunk, KeptRows.still_in(chunk))
        return KeptRows(chunk.to_frame(self.columns, self.time_columns))

    def resolve(self, statistics: Any) -> Self:
        """Fix a default prior that scales with the data. A resolved model returns itself."""
        return self

    def coords(self, statistics: Any) -> Coords:
        """The labels along the parameters' dimensions, which both forms use."""
        return {}

    def encode(self, chunk: Chunk, statistics: Any) -> Rows:
        """Complete rows as arrays for the row-wise form. `statistics` lends only its labels."""
        return {name: chunk.numbers(name) for name in self.columns}

    @classmethod
    def candidates(cls, task: Task) -> Mapping[str, Self]:
        """The forms of this model that `bayeszoo compare` tries, by title."""
        return {}

    # What every model inherits.

    def open(self, table: Source) -> Table:
        """The table, its header found with the help of this model's column names."""
        return open_table(table).expecting([self.response] if self.response else self.columns)

    @property
    def checks_rows(self) -> bool:
        return self.posterior_type().check_rows is not Posterior.check_rows

    def posterior(self, digest: Digest) -> Posterior:
        return self.posterior_type()(self, digest)

    def complete_rows(self, chunk: Chunk) -> Chunk:
        unusable = self.unusable(chunk)
        return chunk.take(~unusable) if unusable.any() else chunk

    def program(self, table: Table, digest: Digest, collapsed: bool) -> "pm.Model":
        if collapsed:
            return self.collapsed_program(digest.statistics)
        return self.rowwise_program(self.complete_rows(table.whole()), digest.statistics)

    def rowwise_program(self, chunk: Chunk, statistics: Any) -> "pm.Model":
        rows = self.encode(chunk, statistics)
        coords = {**self.coords(statistics), "row": np.arange(len(chunk))}
        return self.part("program").rowwise(self, rows, coords)

    def collapsed_program(self, statistics: Any) -> "pm.Model":
        self.require("collapse")
        return self.part("program").collapsed(self, statistics, self.coords(statistics))

    @classmethod
    def examples(cls) -> Sequence[Example]:
        return getattr(cls.part("examples", optional=True), "EXAMPLES", ())

    @classmethod
    def studies(cls) -> Sequence[Study]:
        return getattr(cls.part("examples", optional=True), "STUDIES", ())

    @classmethod
    def part(cls, name: str, optional: bool = False) -> Any:
        """The module `name` in the folder of this class, or of the nearest base that has it."""
        for base in cls.__mro__[: cls.__mro__.index(Model)]:
            package = import_module(base.__module__)
            if hasattr(package, "__path__") and find_spec(f"{package.__name__}.{name}"):
                return import_module(f"{package.__name__}.{name}")
        if optional:
            return None
        raise InputError(f"{cls.__name__} needs a {name}.py in the package that defines it.")

    def _settled_on(self, table: Table) -> tuple[Self, Digest]:
        prepared = self.prepare(table)
        digest = reduce_table(prepared, table)
        refuse_tiny_columns(digest.preview)
        return prepared.resolve(digest.statistics), digest


class ScalingModel(Model, ABC):
    """`prior` is `Stated`, "reference", or None until a fit scales it to the data."""

    prior_arguments = "prior="
    prior: Any
    prior_from_data: bool

    @property
    def prior_kind(self) -> PriorKind:
        if self.prior == "reference":
            return "improper"
        return "data-dependent" if self.prior is None or self.prior_from_data else "fixed"

    def with_prior_strength(self, factor: float) -> Self | None:
        if self.prior in (None, "reference"):
            return None
        return replace(self, prior=self.prior.strengthened(factor))  # type: ignore[type-var]
