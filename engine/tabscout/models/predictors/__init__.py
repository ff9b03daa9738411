"""Fitted models as plain arrays, which predict with NumPy alone."""
