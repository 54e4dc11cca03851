"""Perceptor gradients: learning from reward to see the symbols that a fixed program acts on.

docs/perceptors.md is the manual.
"""

from guiderail.agents.perceptors.autoencoding import AutoencodingPerceptor
from guiderail.agents.perceptors.losses import Dynamics, Mirror
from guiderail.agents.perceptors.perceptor import Perceptor
from guiderail.agents.perceptors.policy import ProgramPolicy
from guiderail.agents.perceptors.program import ProgramError
from guiderail.agents.perceptors.symbols import Categorical, Gaussian
from guiderail.agents.perceptors.training import Update, train

__all__ = [
    "AutoencodingPerceptor",
    "Categorical",
    "Dynamics",
    "Gaussian",
    "Mirror",
    "Perceptor",
    "ProgramError",
    "ProgramPolicy",
    "Update",
    "train",
]
