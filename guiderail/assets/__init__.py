"""MJCF: the arm, the room, and one scene per environment."""

from pathlib import Path

FOLDER = Path(__file__).parent
