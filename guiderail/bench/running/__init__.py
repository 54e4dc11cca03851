"""Fitting and scoring agents, here or on workers, and storing their results."""
