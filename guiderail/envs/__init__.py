"""What is simulated: one module per environment."""

from pkgutil import resolve_name
from typing import Any, cast

import gymnasium as gym

from guiderail.envs.core.single import Env
from guiderail.envs.core.vector import VectorEnv

__all__ = ["Env", "VectorEnv", "register"]


def register(env_id: str, simulation: str, *, max_episode_steps: int, **options: Any) -> None:
    """Offer a `Simulation`, named as "module:Class", through `gym.make` and `gym.make_vec`.

    `options` are a preset: the defaults of this id.
    """
    # Minari datasets store these entry points, so they must keep their names.
    gym.register(
        env_id,
        entry_point="guiderail.envs:Env",
        vector_entry_point="guiderail.envs:VectorEnv",
        max_episode_steps=max_episode_steps,
        kwargs={"simulation": simulation, **options},
    )


register("guiderail/Wipe-v0", "guiderail.envs.wipe:Wipe", max_episode_steps=200)
register("guiderail/WipeCurved-v0", "guiderail.envs.wipe_curved:WipeCurved", max_episode_steps=200)
register("guiderail/Pendulum-v0", "guiderail.envs.pendulum:Pendulum", max_episode_steps=200)
register("guiderail/Suitcase-v0", "guiderail.envs.suitcase:Suitcase", max_episode_steps=150)
register("guiderail/CartPole-v0", "guiderail.envs.cartpole:CartPole", max_episode_steps=500)
register("guiderail/GoToPose-v0", "guiderail.envs.blocks:GoToPose", max_episode_steps=40)
register("guiderail/CollectWood-v0", "guiderail.envs.blocks:CollectWood", max_episode_steps=40)
register("guiderail/Stir-v0", "guiderail.envs.stir:Stir", max_episode_steps=200)
register("guiderail/Pour-v0", "guiderail.envs.pour:Pour", max_episode_steps=120)
register("guiderail/Inspect-v0", "guiderail.envs.inspection:Inspect", max_episode_steps=1000)
register("guiderail/Cut-v0", "guiderail.envs.cut:Cut", max_episode_steps=200)
register("guiderail/Arrange-v0", "guiderail.envs.arrange:Arrange", max_episode_steps=80)


def _register_hard(name: str, basic: str) -> None:
    """The simulation of a basic environment, under its class's preset `HARD`."""
    spec = gym.spec(f"guiderail/{basic}-v0")
    simulation, steps = spec.kwargs["simulation"], cast(int, spec.max_episode_steps)
    preset = resolve_name(simulation).HARD
    register(f"guiderail/{name}-v0", simulation, max_episode_steps=steps, **preset)


_register_hard("WipeHard", "WipeCurved")
_register_hard("PendulumHard", "Pendulum")
_register_hard("SuitcaseHard", "Suitcase")
_register_hard("CartPoleHard", "CartPole")
_register_hard("GoToPoseHard", "GoToPose")
_register_hard("StirHard", "Stir")
_register_hard("PourHard", "Pour")
_register_hard("InspectHard", "Inspect")
_register_hard("CutHard", "Cut")
_register_hard("ArrangeHard", "Arrange")
