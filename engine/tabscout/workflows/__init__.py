"""The use cases, which screens, commands and Python users all call."""
