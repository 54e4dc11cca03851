"""A Gymnasium and MuJoCo benchmark suite for structured, safe robot control.

Importing this package registers its environments with Gymnasium.
"""

from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from guiderail.tasks import expert, resolve, specification
from guiderail.tasks.counterexample import Counterexample
from guiderail.tasks.demonstrations import demonstrations
from guiderail.tasks.evaluation import evaluate
from guiderail.tasks.falsification import falsify

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv
    from stable_baselines3.common.vec_env import VecEnv

__all__ = [
    "Counterexample",
    "demonstrations",
    "evaluate",
    "expert",
    "falsify",
    "make_sb3_env",
    "specification",
]
__version__ = version("guiderail")


def make_sb3_env(
    env_id: str,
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

    env_id, options = resolve(env_id, **options)
    return sb3.make(env_id, num_envs, seed, wrap, **options)
