"""A mixture of Gaussians whose components are labelled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ...core.classifiers.model import Classifier, warn_of_measured_classes
from ...core.errors import InputError, listing, require_choice
from ...core.laws.families.normal_inverse_wishart import NormalInverseWishart
from ...core.limits import MAX_TABLE_CELLS
from ...core.model import Task
from ...core.options import comma_separated, option
from ...core.statistics.moments import JointMoments, Moments
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels
from ...core.tables.table import Table
from ...core.types import Coords, Rows
from . import priors
from .posterior import GaussianClassifierPosterior

_COVARIANCES = ("shared", "full", "diagonal")


@dataclass(frozen=True)
class GaussianClassifier(Classifier):
    """A class label from numeric features that are Gaussian within each class.

    A shared covariance gives linear boundaries, and a covariance per class curved ones. The
    default prior is weak and scales with the data.
    """

    name = "gaussian-classifier"

    target: str = option("Column of class labels.")
    features: Any = option(
        "Numeric columns, separated by commas. By default, all others.",
        comma_separated,
        default=None,
    )
    covariance: str = option(
        "shared by the classes, full for each class, or diagonal for each.", default="shared"
    )
    prior: Any = option(
        'JSON: {"mean": [0, 0], "kappa": 1, "df": 4, "scale": [[1, 0], [0, 1]]} or, for a '
        'diagonal covariance, {"mean": 0, "precision": 1, "shape": 1, "scale": 1}.',
        priors.parse_prior,
        default=None,
    )
    alpha: float = option("Prior count of each class.", float, default=1.0)
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)
    first_levels: tuple[Levels, ...] = field(default=(), kw_only=True, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("covariance", self.covariance, _COVARIANCES)
        if self.prior is None or self.covariance != "diagonal":
            if not isinstance(self.prior, NormalInverseWishart | None):
                raise InputError(
                    f"A {self.covariance} covariance takes a NormalInverseWishart as its prior."
                )
        else:
            object.__setattr__(self, "prior", priors.checked_feature_priors(self.prior))

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        kinds = _COVARIANCES if task.has_classes and task.numeric else ()
        return {f"gaussian-{kind}": cls(task.target, task.numeric, kind) for kind in kinds}

    def describe_prior(self) -> str:
        weights = f"pi ~ Dirichlet({self.alpha:g} a class); "
        if self.covariance == "diagonal":
            return weights + priors.describe_features(self.prior, "Sigma")
        sharing = ", with one Sigma for all classes" if self.covariance == "shared" else " by class"
        return weights + priors.describe_joint(self.prior) + sharing

    def prepare(self, table: Table) -> Self:
        features = self.features_in(table.header)
        labelled = [name for name in features if not table.head.gives_numbers(name)]
        if labelled:
            raise InputError(
                f"A Gaussian classifier's features are numbers, but there are labels in "
                f"{listing(labelled)}. Name the numeric columns with features= (--features), "
                "or use naive Bayes, which takes both kinds."
            )
        prior = self.prior
        if isinstance(prior, NormalInverseWishart):
            if prior.dimension != len(features):
                raise InputError(
                    f"The prior's mean needs an entry for each of the features "
                    f"{listing(features)}, but it has {prior.dimension}."
                )
        elif prior is not None:
            prior = priors.feature_priors(prior, features)
        return replace(self, features=features, prior=prior)

    def statistics(self, chunk: Chunk) -> Moments:
        classes, codes = self.labels(chunk, self.target)
        columns = [chunk.numbers(name) for name in self.features]
        if self.covariance == "diagonal":
            return Moments.of(classes, codes, columns)
        pooled = self.covariance == "shared"
        entries = len(self.features) ** 2 * (1 if pooled else len(classes))
        if entries > MAX_TABLE_CELLS:
            raise InputError(
                f"The covariances would have {entries:,} entries; the limit is "
                f"{MAX_TABLE_CELLS:,}. Use fewer features, or a diagonal covariance."
            )
        return JointMoments.of(classes, codes, columns, pooled)

    def resolve(self, statistics: Moments) -> Self:
        if self.first_levels and self.prior is not None:
            return self
        warn_of_measured_classes(statistics.groups)
        model = replace(self, first_levels=(statistics.groups,))
        if self.prior is not None:
            return model
        diagonal = self.covariance == "diagonal"
        default = priors.default_feature_priors if diagonal else priors.default_joint_prior
        return replace(model, prior=default(statistics), prior_from_data=True)

    def prior_by_class(self, classes: Sequence[str]) -> NormalInverseWishart:
        """The joint prior, with a row of `mean` and an entry of `kappa` for each of these."""
        prior: NormalInverseWishart = self.prior
        if prior.mean.ndim == 1:
            return replace(prior, kappa=[prior.kappa] * len(classes))
        rows = list(map(self.described_classes(classes).find, classes))
        return replace(prior, mean=prior.mean[rows], kappa=prior.kappa[rows])

    def described_classes(self, classes: Sequence[str]) -> Levels:
        """Those that the rows of the prior's mean stand for, which must include these."""
        (described,), prior = self.first_levels, self.prior
        if len(described) != len(prior.mean) or -1 in map(described.find, classes):
            raise InputError(
                f"The prior has a mean for each of {len(prior.mean)} classes, but column "
                f"{self.target!r} has the classes {listing(classes)}. Give one mean for all "
                "classes, or declare the classes by making the column a pandas Categorical."
            )
        return described

    def coords(self, statistics: Moments) -> Coords:
        coords = {"class": statistics.groups.names, "feature": list(self.features)}
        return coords | ({} if self.covariance == "diagonal" else {"paired": list(self.features)})

    def encode(self, chunk: Chunk, statistics: Moments) -> Rows:
        return {"labels": chunk.codes(statistics.groups), "values": chunk.matrix(self.features)}

    def posterior_type(self) -> type[GaussianClassifierPosterior]:
        return GaussianClassifierPosterior
