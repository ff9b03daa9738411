"""A file and its settings become a lazy table."""
