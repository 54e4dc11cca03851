"""Arranging objects by a plan."""
