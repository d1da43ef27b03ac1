"""Changing single notes inside a recording."""
