"""The model card, and the reasons for one row."""
