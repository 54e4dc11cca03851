"""Wiping a table or a mound."""
