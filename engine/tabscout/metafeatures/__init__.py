"""The registry of meta-features, and a module for each family."""
