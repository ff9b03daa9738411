"""SQLite: migrations, the knowledge base and saved work."""
