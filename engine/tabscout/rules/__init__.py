"""Learn, parse, check and export rules."""
