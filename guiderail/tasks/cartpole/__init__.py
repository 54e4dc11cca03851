"""Balancing a pole from pixels."""
