"""Encode, impute, scale, discretize and select; recipes."""
