"""What is wrong with a table: a registry of checks that work on its profile."""
