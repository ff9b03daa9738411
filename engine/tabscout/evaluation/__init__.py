"""Folds, metrics, and cross-validation of any estimator."""
