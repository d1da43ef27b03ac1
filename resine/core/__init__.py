"""Values and units that every other layer shares."""
