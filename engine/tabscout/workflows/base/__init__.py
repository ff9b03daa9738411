"""Teaching, browsing and sharing the knowledge base, and what is on offer in it."""
