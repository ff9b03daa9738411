"""The base classes that every screen is built on."""
