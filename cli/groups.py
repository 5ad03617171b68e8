"""What a person came to do: the parts of `bayeszoo --help`. Each command names one as its GROUP."""

ZOO = "See what the zoo holds"
FIT = "Fit a model to your table, and use it"
CHECK = "Check a derivation, a model or a sampler"
COMPARE = "Choose between models"
NETWORKS = "Work with Bayes nets"
BASELINES = "Try a classical method"

IN_ORDER = (ZOO, FIT, CHECK, COMPARE, NETWORKS, BASELINES)
