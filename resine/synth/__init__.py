"""Differentiable synthesizers in TensorFlow. Controls are physical values, one per frame."""
