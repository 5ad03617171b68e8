"""What every model is: column names, a prior, and two forms that share nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, Self

import numpy as np

from .errors import InputError
from .exhibits import Example, Study
from .statistics.reduction import Digest, reduce_table
from .tables.chunk import Chunk
from .tables.sources import open_table
from .tables.table import Table
from .types import Array, Coords, Rows, Source

if TYPE_CHECKING:
    import pymc as pm

    from .posterior import Posterior

type PriorKind = Literal["fixed", "data-dependent", "improper"]


class Statistics(Protocol):
    """All that a model keeps of its rows: a frozen dataclass that merges."""

    def merge(self, other: Self) -> Self: ...

    def emptied(self) -> Self:
        """The statistics of no rows, with the same labels and columns."""
        ...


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

    The rest of a model lies beside its class, in modules that load only when needed:
    `program` (`rowwise` and `collapsed`), `figures` (`exhibits`) and `examples` (`EXAMPLES`,
    and perhaps `STUDIES`).
    """

    name: ClassVar[str]
    """The name on the command line and in saved files."""
    prediction_options: ClassVar[Mapping[str, str]] = {}
    """Help for each further keyword of `predict_rows`. Each is a flag of `bayeszoo predict`."""

    def fit(self, table: Source) -> "Posterior":
        """The exact posterior, from a DataFrame, a dict of columns or a file."""
        table = self.open(table)
        prepared = self.prepare(table)
        digest = reduce_table(prepared, table)
        return prepared.resolve(digest.statistics).posterior(digest)

    def to_pymc(self, table: Source, collapsed: bool = False) -> "pm.Model":
        """The PyMC model: a term a row or, if `collapsed`, on the sufficient statistics."""
        table = self.open(table)
        prepared = self.prepare(table)
        statistics = reduce_table(prepared, table).statistics
        model = prepared.resolve(statistics)
        if collapsed:
            program = model.collapsed_program(statistics)
        else:
            program = model.rowwise_program(model.complete_rows(table.whole()), statistics)
        program.zoo_origin = Origin(model, table, statistics, collapsed)
        return program

    # What a model declares.

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]:
        """The columns that a prepared model reads."""

    @property
    def required_columns(self) -> Sequence[str]:
        """A row that lacks one of these is left out, and counted."""
        return self.columns

    @property
    def given_columns(self) -> Sequence[str]:
        """The columns that the model conditions on and cannot generate."""
        return ()

    @property
    @abstractmethod
    def response(self) -> str | None:
        """What is predicted and scored, or None if the caller names a column."""

    @property
    def predicts_labels(self) -> bool:
        """Whether predictions are labels with their probabilities, and not numbers."""
        return False

    @property
    def prior_kind(self) -> PriorKind:
        return "fixed"

    @abstractmethod
    def describe_prior(self) -> str:
        """The resolved prior in a line or two, with its parameterisation spelled out."""

    @abstractmethod
    def with_prior_strength(self, factor: float) -> Self | None:
        """A resolved model whose prior is worth `factor` times the rows, if that has a meaning."""

    def observed(self, chunk: Chunk) -> Array:
        """The values of a numeric response, on the scale on which it is predicted."""
        return chunk.numbers(str(self.response))

    def prepare(self, table: Table) -> Self:
        """Settle which columns are read and how. A prepared model returns itself."""
        return self

    @abstractmethod
    def statistics(self, chunk: Chunk) -> Any:
        """Check complete rows, perhaps none, and reduce them to `Statistics`."""

    def resolve(self, statistics: Any) -> Self:
        """Fix a default prior that scales with the data. A resolved model returns itself."""
        return self

    @abstractmethod
    def coords(self, statistics: Any) -> Coords:
        """The labels along the parameters' dimensions, which both forms use."""

    @abstractmethod
    def encode(self, chunk: Chunk, statistics: Any) -> Rows:
        """Complete rows as arrays for the row-wise form. `statistics` lends only its labels."""

    @abstractmethod
    def posterior_type(self) -> "type[Posterior]":
        """The closed form."""

    @classmethod
    def candidates(
        cls,
        target: str,
        numeric_features: Sequence[str],
        label_features: Sequence[str],
        target_is_numeric: bool,
    ) -> Mapping[str, Self]:
        """The forms of this model that `bayeszoo compare` tries on such columns, by title."""
        return {}

    # What every model inherits.

    def open(self, table: Source) -> Table:
        """The table, its header found with the help of this model's column names."""
        return open_table(table).expecting([self.response] if self.response else self.columns)

    def posterior(self, digest: Digest) -> "Posterior":
        return self.posterior_type()(self, digest)

    def complete_rows(self, chunk: Chunk) -> Chunk:
        return chunk.complete(self.required_columns)

    def rowwise_program(self, chunk: Chunk, statistics: Any) -> "pm.Model":
        rows = self.encode(chunk, statistics)
        coords = {**self.coords(statistics), "row": np.arange(len(chunk))}
        return self.part("program").rowwise(self, rows, coords)

    def collapsed_program(self, statistics: Any) -> "pm.Model":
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
