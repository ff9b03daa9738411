"""Meta-features, the ranking of the models, and how good that ranking is."""
