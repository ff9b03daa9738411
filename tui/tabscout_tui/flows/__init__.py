"""Dialogs of several steps, with the work that they start, for use from any screen."""
