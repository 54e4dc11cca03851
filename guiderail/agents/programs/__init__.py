"""From one demonstration to a program that can be read, edited and run.

After Burke, Penkov and Ramamoorthy (RSS 2019). docs/programs.md is the manual.
"""

from guiderail.agents.programs.filtering import filter_laws
from guiderail.agents.programs.grounding import Grounding, crop_around
from guiderail.agents.programs.induction import induce
from guiderail.agents.programs.laws import Law, Motion, Segment, change_points
from guiderail.agents.programs.learning import METHODS, learn_routine, segment
from guiderail.agents.programs.priors import flat_prior, saliency_prior, upcoming_prior
from guiderail.agents.programs.program import Program
from guiderail.agents.programs.reading import ProgramError
from guiderail.agents.programs.rig import Rig
from guiderail.agents.programs.routine import Routine
from guiderail.agents.programs.symbols import Symbols, cluster
from guiderail.agents.programs.visuomotor import Visuomotor, imitate

__all__ = [
    "METHODS",
    "Grounding",
    "Law",
    "Motion",
    "Program",
    "ProgramError",
    "Rig",
    "Routine",
    "Segment",
    "Symbols",
    "Visuomotor",
    "change_points",
    "cluster",
    "crop_around",
    "filter_laws",
    "flat_prior",
    "imitate",
    "induce",
    "learn_routine",
    "saliency_prior",
    "segment",
    "upcoming_prior",
]
