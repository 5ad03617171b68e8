"""Joint distributions that serve as priors, as posteriors and as claims."""
