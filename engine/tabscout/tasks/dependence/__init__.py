"""Tests whether rows are independent, as random folds assume, and chooses the validation."""
