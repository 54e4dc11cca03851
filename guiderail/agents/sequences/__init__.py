"""Segmenting a sequence, for the methods that need to."""
