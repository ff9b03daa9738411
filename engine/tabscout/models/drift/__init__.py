"""How a new table differs from the one that a model was trained on, and whether that breaks the model."""
