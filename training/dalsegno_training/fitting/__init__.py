"""Fitting the networks to a cache of examples."""
