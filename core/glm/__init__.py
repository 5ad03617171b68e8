"""What logistic and Poisson regression share: all but their likelihoods and their programs.

A `model` encodes `rows`. With a `likelihood` and `priors` they make a `density`, whose `peak` is
found and which is then integrated. The `posterior` adds `predictive`, `scores` and `findings`.
"""
