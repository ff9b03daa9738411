"""Boosting on more rows than a sample holds. They wait on disk, and are in memory only as bins."""
