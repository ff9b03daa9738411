"""What differs between two tables, column by column, from their profiles and samples."""
