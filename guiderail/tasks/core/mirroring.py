"""Running a model's own wrappers, whatever they do, without handing them the scored environment.

Copies of the wrappers stand around a copy of the simulation. The actions that reach that copy are
the policy's, and since a simulation is deterministic, the two stay in step.
"""

from collections import deque
from copy import copy, deepcopy
from inspect import getclosurevars, isfunction
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from guiderail.arrays import Array, Mask, Tree, map_arrays, take
from guiderail.envs.core.base import EnvBase
from guiderail.envs.core.simulation import Simulation
from guiderail.envs.core.wrapping import freeze

RECORDERS = {
    *("Monitor", "VecMonitor", "UnwrappedMonitor", "RecordEpisodeStatistics", "TimeLimit"),
    *("RecordVideo", "VecVideoRecorder", "RenderCollection", "HumanRendering", "DataCollector"),
}
"""Left out: they write files or count steps, and the evaluation has its own time limit."""


def refusal(wrapper: str, cause: str) -> ValueError:
    return ValueError(
        f"the model cannot be scored behind its wrapper {wrapper}: {cause}. Or pass a function "
        "that does what the wrappers did"
    )


class MirroredWrappers:
    """The policy of an SB3 model and its `env`, for one batch of episodes of `simulation`."""

    def __init__(self, model: Any, simulation: Simulation) -> None:
        self._model, self._simulation = model, simulation
        self._running = np.ones(simulation.size, bool)
        self._copies: list[tuple[Simulation, deque[Array]]] = []
        self._venv: Any = None

    def predict(
        self,
        observation: Tree,
        state: Any = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Any]:
        starting = np.full(self._model.env.num_envs, self._venv is None)
        if self._venv is None:
            self._venv = self._copy(self._model.env, {})
            self._seen = self._venv.reset()
        elif episode_start is not None:
            self._running &= ~episode_start
        if not any(waiting for _, waiting in self._copies):
            self._check_in_step(observation)
            actions, state = self._model.predict(self._seen, state, starting, deterministic)
            self._seen = self._venv.step(actions)[0]
        return self._next_actions(), state

    def _next_actions(self) -> Array:
        """A wrapper may take several steps for one. It takes fewer only where an episode ends."""
        taken = [waiting.popleft() if waiting else None for _, waiting in self._copies]
        some = next((each for each in taken if each is not None), None)
        if some is None:
            raise refusal(self._outermost, "a step of it does not step the environment")
        return np.concatenate([some if each is None else each for each in taken])[self._rows]

    def _check_in_step(self, observation: Tree) -> None:
        copied = [each.sense() for each, _ in self._copies]
        mirrored = take(map_arrays(lambda *rows: np.concatenate(rows), *copied), self._rows)
        if not data_equivalence(
            take(mirrored, self._running), take(observation, self._running), exact=True
        ):
            raise refusal(self._outermost, "it, or one within it, changes the environment's state")

    @property
    def _rows(self) -> slice:
        return slice(self._simulation.size)

    @property
    def _outermost(self) -> str:
        return type(self._model.env).__name__

    def _copy(self, layer: Any, memo: dict[int, Any]) -> Any:
        """From the innermost layer out, so that whatever refers to a layer gets its copy."""
        if isinstance(layer, list):
            return [self._copy(each, memo) for each in layer]
        name, fields = type(layer).__name__, dict(vars(layer))
        inner = next((key for key in ("venv", "envs", "env") if key in fields), None)
        if isinstance(layer, EnvBase):
            other = self._copy_environment(layer)
        elif inner is None:
            raise refusal(self._outermost, f"{layer} within it is no Guiderail environment")
        elif name in RECORDERS:
            other = self._copy(fields[inner], memo)
        else:
            within, other = self._copy(fields.pop(inner), memo), object.__new__(type(layer))
            memo[id(layer)] = other
            _check_functions(name, fields)
            shared = {key: fields.pop(key) for key in fields.keys() & {"class_attributes"}}
            try:
                vars(other).update(deepcopy(fields, memo), **shared, **{inner: within})
            except TypeError as error:
                raise refusal(name, f"it cannot be copied ({error})") from error
            freeze(other)
        memo[id(layer)] = other
        return other

    def _copy_environment(self, env: EnvBase) -> EnvBase:
        """Rows past the end of the batch repeat earlier ones."""
        first = sum(each.size for each, _ in self._copies)
        rows = np.arange(first, first + env.simulation.size) % self._simulation.size
        other: Any = copy(env)
        simulation: Any = self._simulation.copy(rows.tolist())
        step, waiting = simulation.step, deque[Array]()

        def noted(actions: Array) -> Array:
            waiting.append(actions.copy())
            return step(actions)

        # The evaluation alone decides where an episode starts, and when it ends.
        simulation.step, simulation.reset = noted, lambda *_: None
        other.simulation, other.render_mode, other.max_episode_steps = simulation, None, np.inf
        self._copies.append((simulation, waiting))
        return other


def _check_functions(wrapper: str, fields: dict[str, Any]) -> None:
    """A copy shares its functions, and with them whatever environment they name."""
    for function in filter(isfunction, fields.values()):
        named = getclosurevars(function)
        for value in [*named.nonlocals.values(), *named.globals.values()]:
            if isinstance(value, gym.Env | gym.vector.VectorEnv | Simulation):
                cause = "its function reads the training environment; subclass a wrapper instead"
                raise refusal(wrapper, cause)
