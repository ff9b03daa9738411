"""Errors, limits, jobs and other ground that every layer stands on."""
