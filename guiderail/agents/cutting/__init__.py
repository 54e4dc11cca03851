"""Cutting by feel: a movement primitive, a classifier of the medium, and a filter of its edge."""

from guiderail.agents.cutting.boundary import BoundaryFilter
from guiderail.agents.cutting.medium import Assessment, MediumClassifier, assess
from guiderail.agents.cutting.primitive import MovementPrimitive

__all__ = ["Assessment", "BoundaryFilter", "MediumClassifier", "MovementPrimitive", "assess"]
