"""A result becomes text, tables and charts, once, for screens and commands."""
