"""The catalogue, the race, training and predicting."""
