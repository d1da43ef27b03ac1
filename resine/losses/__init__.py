"""Losses: tensors in, a scalar out. Their defaults give the same numbers as ddsp's."""
