"""Applying a model or rules to another table."""
