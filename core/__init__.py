"""The types that every other layer shares: models, posteriors, tables and saved files."""
