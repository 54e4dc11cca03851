"""Inspecting objects in order."""
