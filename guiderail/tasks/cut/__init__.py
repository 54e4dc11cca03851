"""Cutting pulp from peel."""
