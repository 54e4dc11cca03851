"""Learning what constrains a motion. docs/constraints.md is the manual."""

from guiderail.agents.constraints.constraint import Constraint, null_space_projection
from guiderail.agents.constraints.hinge_filter import Hinge, HingeFilter
from guiderail.agents.constraints.linear import (
    METHODS,
    TaskConstraint,
    learn_constraint,
    learn_task_constraint,
    learn_through_jacobian,
)
from guiderail.agents.constraints.metrics import ncpe, npoe, nppe, nupe, principal_angles
from guiderail.agents.constraints.phases import Phase, find_phases
from guiderail.agents.constraints.policies import learn_null_space_component, learn_policy
from guiderail.agents.constraints.polynomials import polynomial_features
from guiderail.agents.constraints.projection import (
    LearnedConstraint,
    ProjectActions,
    ProjectVectorActions,
)
from guiderail.agents.constraints.surface import Surface
from guiderail.agents.constraints.surface_filter import SurfaceFilter
from guiderail.agents.constraints.surface_fitting import learn_surface

__all__ = [
    "METHODS",
    "Constraint",
    "Hinge",
    "HingeFilter",
    "LearnedConstraint",
    "Phase",
    "ProjectActions",
    "ProjectVectorActions",
    "Surface",
    "SurfaceFilter",
    "TaskConstraint",
    "find_phases",
    "learn_constraint",
    "learn_null_space_component",
    "learn_policy",
    "learn_surface",
    "learn_task_constraint",
    "learn_through_jacobian",
    "ncpe",
    "npoe",
    "nppe",
    "null_space_projection",
    "nupe",
    "polynomial_features",
    "principal_angles",
]
