"""Edits: pure functions from one analysis to another."""
