"""Edits from one analysis to another, the recipes that list them, and their preset files."""
