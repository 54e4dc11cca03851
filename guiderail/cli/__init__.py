"""The `guiderail` command."""

from guiderail.cli.app import main

__all__ = ["main"]
