"""Analysis and rendering with ONNX Runtime and the fast kernels. No TensorFlow."""
