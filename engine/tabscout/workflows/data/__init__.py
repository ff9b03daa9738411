"""A table with the user's choices about it, and the rows that models get from it."""
