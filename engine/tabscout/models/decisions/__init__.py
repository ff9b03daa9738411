"""From a classifier's outputs to calibrated probabilities, and from those to labels."""
