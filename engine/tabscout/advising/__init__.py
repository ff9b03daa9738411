"""Meta-learners, ranking, explanation and self-evaluation."""
