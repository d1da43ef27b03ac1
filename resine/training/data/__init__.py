"""Pretraining's audio: made from a seed, or read from recordings and mixed. No TensorFlow."""
