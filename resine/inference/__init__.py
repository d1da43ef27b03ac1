"""Analysis, timbres, rendering and whole conversions, with trained models. No TensorFlow."""
