"""The task that models are given: its target, metrics, rows and splits."""
