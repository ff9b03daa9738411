"""Fitting, measuring, storing and applying recipes."""
