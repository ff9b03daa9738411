"""What a table holds: its profile, its columns and its rows."""
