"""Rollout videos, and what is drawn over them."""
