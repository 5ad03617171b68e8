"""What a person came to do: the parts of `bayeszoo --help`."""

ZOO = "See what the zoo holds"
FIT = "Fit a model to your table, and use it"
CHECK = "Check a derivation, a model or a sampler"
COMPARE = "Choose between models"
NETWORKS = "Work with Bayes nets"
BASELINES = "Try a classical method"

IN_ORDER = {
    ZOO: ("list", "run"),
    FIT: ("fit", "forecast", "predict", "simulate", "update"),
    CHECK: ("conditionals", "sample", "solve", "verify"),
    COMPARE: ("choose-penalty", "compare", "ridge-bias-variance"),
    NETWORKS: ("check-structure", "learn-structure", "query", "to-bif"),
    BASELINES: ("bias-variance", "density", "gradient-descent", "knn"),
}
