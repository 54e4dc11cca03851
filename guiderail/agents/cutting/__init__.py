"""Cutting by feel: a movement primitive, and a classifier of the medium that corrects it."""

from guiderail.agents.cutting.medium import Assessment, MediumClassifier, assess
from guiderail.agents.cutting.primitive import MovementPrimitive

__all__ = ["Assessment", "MediumClassifier", "MovementPrimitive", "assess"]
