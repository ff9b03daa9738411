"""Learning, checking and correcting a table's rules."""
