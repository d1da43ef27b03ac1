"""Training audio, made or mixed on the fly from a seed. No TensorFlow."""
