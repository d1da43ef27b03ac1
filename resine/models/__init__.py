"""The Keras networks, the autoencoder that joins them, and saving with ONNX export."""
