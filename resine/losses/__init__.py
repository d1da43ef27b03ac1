"""Losses in TensorFlow. docs/architecture.md says where they differ from ddsp's."""
