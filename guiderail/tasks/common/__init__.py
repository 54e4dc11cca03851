"""Kinds of hidden structure that several tasks have, each with its scores and its overlay."""
