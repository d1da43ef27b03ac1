"""Carrying a kept residual through the edits."""
