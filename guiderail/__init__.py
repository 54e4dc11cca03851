"""A Gymnasium and MuJoCo benchmark suite for structured, safe robot control.

Importing this package registers its environments with Gymnasium.
"""

from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from guiderail.bench.running.loading import load_agent
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.arm import Arm, equip
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.core.physics import DivergenceError, load_scene
from guiderail.envs.core.simulation import Simulation
from guiderail.tasks.core.conformance import ConformanceError, check_task
from guiderail.tasks.core.counterexample import Counterexample
from guiderail.tasks.core.demonstrations import demonstrations
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.evaluation import evaluate
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.falsification import falsify
from guiderail.tasks.core.overlay import Gauge, Listing, Note
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.registry import expert, register_task, resolve, specification
from guiderail.tasks.core.skill import Skill
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Task

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.vec_env import VecEnv

__all__ = [
    "Arm",
    "Budget",
    "ConformanceError",
    "Counterexample",
    "DivergenceError",
    "Expert",
    "Gauge",
    "Imperfection",
    "Layout",
    "Limit",
    "Listing",
    "Note",
    "Parameter",
    "PlotContext",
    "Reading",
    "Simulation",
    "Skill",
    "StructureScore",
    "Task",
    "check_task",
    "demonstrations",
    "equip",
    "evaluate",
    "expert",
    "falsify",
    "load_agent",
    "load_scene",
    "make_sb3_callback",
    "make_sb3_env",
    "register_task",
    "specification",
    "unit_box",
]
__version__ = version("guiderail")


def make_sb3_env(
    env_id: Task | str,
    num_envs: int = 1,
    *,
    seed: int | None = None,
    wrap: "Callable[[VectorEnv], VectorEnv]" = lambda envs: envs,
    **options: Any,
) -> "VecEnv":
    """The batch of `gym.make_vec` as a Stable-Baselines3 `VecEnv`, with episodes monitored.

    `wrap` may put Gymnasium's vector wrappers around the batch first. The monitor logs the rewards
    from before them.
    """
    # Imported here because Stable-Baselines3 imports torch.
    from guiderail.envs.core import sb3

    task = resolve(env_id, **options)
    return sb3.make(task.env_id, num_envs, seed, wrap, **task.env_options)


def make_sb3_callback() -> "BaseCallback":
    """For `model.learn`: logs the episodes' cost and safe success to Stable-Baselines3's logger."""
    from guiderail.envs.core import sb3

    return sb3.SafetyLogger()
