"""Searching for an agent's settings, on validation seeds."""
