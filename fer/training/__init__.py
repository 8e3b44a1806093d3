"""Fitting a model to every fold of a corpus."""
