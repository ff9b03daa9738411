"""The race, and measuring every model."""
