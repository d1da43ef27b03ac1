"""Training data, the objective, the loop and evaluation."""
