"""Leaderboards, their statistics and their site; and what an agent has learned, in words."""
