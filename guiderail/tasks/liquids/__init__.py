"""Stirring and pouring."""
