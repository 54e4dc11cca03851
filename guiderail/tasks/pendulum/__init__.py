"""Swinging up a pendulum."""
