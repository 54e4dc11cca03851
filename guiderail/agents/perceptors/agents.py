"""The benchmark's perceptors, and the two agents that differ from them in one thing each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.checkpoint import under
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.search import Log
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.agents.perceptors import task_programs as programs
from guiderail.agents.perceptors.autoencoding import AutoencodingPerceptor
from guiderail.agents.perceptors.losses import Dynamics, Loss, Mirror, supervised
from guiderail.agents.perceptors.perceptor import Perceptor
from guiderail.agents.perceptors.policy import ProgramPolicy
from guiderail.agents.perceptors.program import Program
from guiderail.agents.perceptors.symbols import Categorical, Gaussian, SymbolSpace
from guiderail.agents.perceptors.training import Update, train
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array, Mask, Tree
from guiderail.envs.blocks import grid, maps

_STATE = {"position": 0.5, "velocity": 0.5, "angle": 0.05, "angular_velocity": 0.25}
_POSE = {"x": grid.SIZE, "y": grid.SIZE, "heading": len(grid.HEADINGS)}
_WOOD = {"wood_x": grid.SIZE, "wood_y": grid.SIZE}
_PROGRAMS: dict[str, Program] = {
    "cartpole": programs.balance,
    "cartpole-hard": programs.balance,
    "go-to-pose": programs.go_to_pose,
    "go-to-pose-hard": programs.go_to_pose,
    "collect-wood": programs.collect_wood,
}


class PerceptorSettings(Settings):
    history: int = 1
    envs: int = 64
    update: Update = Update()
    reconstruction: float = 0.0
    """Above zero, the perceptor is an autoencoder."""
    practice_share: float = 0.0
    """Of the budget, spent first on `go-to-pose`, for a perceptor to stack this one on."""
    dynamics: float = 0.0
    mirror: float = 0.0


class Perceiving(Agent):
    """The task's program, fed by a perceptor that learns from reward."""

    TUNED_AS = "perceptor"
    SEARCH = {
        "update.learning_rate": Log(3e-4, 6e-3),
        "update.entropy": (0.0, 0.15),
        "update.epochs": (1, 4),
        "update.batches": [2, 4, 8],
    }
    uses = frozenset({Use.REWARD, Use.MODEL})
    settings: PerceptorSettings

    def __init__(self, problem: Problem, settings: PerceptorSettings | None = None) -> None:
        super().__init__(problem, settings)
        self.program = self._program()

    def _program(self) -> Program:
        return _PROGRAMS[self.problem.task]

    def _symbols(self) -> SymbolSpace:
        if self.program is programs.balance:
            return Gaussian(**_STATE)
        if self.program is programs.go_to_pose:
            return Categorical(**_POSE)
        return Categorical(**(_WOOD if self.settings.practice_share else _POSE | _WOOD))

    def _losses(self) -> Sequence[Loss]:
        settings = self.settings
        model = Dynamics(programs.balance_model, weight=settings.dynamics)
        return [model, Mirror(weight=settings.mirror)] if settings.dynamics else []

    def _build(self, **options: Any) -> None:
        settings = self.settings
        options |= {"history": settings.history, "seed": self.problem.seed}
        if settings.reconstruction:
            options["reconstruction"] = settings.reconstruction
        kind = AutoencodingPerceptor if settings.reconstruction else Perceptor
        self.perceptor: Perceptor = kind(self.problem, self._symbols(), **options)

    def fit(self, training: Training) -> None:
        budget = training.budget.steps
        practice, below = range(int(self.settings.practice_share * budget)), None
        if practice:
            envs = training.envs(self._env_count(practice), practice=True)
            below = Perceptor(envs, Categorical(**_POSE), seed=self.problem.seed)
            train(below, programs.go_to_pose, envs, **self._options(training, practice))
        self._build(below=below)
        rest = range(practice.stop, budget)
        envs, options = training.envs(self._env_count(rest)), self._options(training, rest)
        train(self.perceptor, self.program, envs, losses=self._losses(), **options)

    def _env_count(self, steps: range) -> int:
        """Fewer than the settings say only if a tiny budget would not fill a few rollouts."""
        return min(self.settings.envs, len(steps) // (4 * self.settings.update.length))

    def _options(self, training: Training, steps: range) -> dict[str, Any]:
        def progress(share: float) -> None:
            training.progress((steps.start + share * len(steps)) / training.budget.steps)

        update, seed = self.settings.update, self.problem.seed
        return {"steps": len(steps), "update": update, "seed": seed, "progress": progress}

    def begin(self, batch_size: int) -> None:
        self._policy = ProgramPolicy(self.perceptor, self.program)

    def act(self, observations: Tree, starting: Mask) -> Array:
        return self._policy.predict(observations, episode_start=starting)[0]

    def estimate(self) -> dict[str, Array] | None:
        belief = {"symbols": self._policy.symbols}
        if self.program is programs.go_to_pose:  # it plans on the fixed map, whatever it is shown
            belief["map"] = np.tile(maps.FIXED, (len(self._policy.symbols), 1, 1))
        return belief

    def _network(self) -> str:
        perceptor = self.perceptor
        count = sum(v.numel() for k, v in perceptor.named_parameters() if "decoder" not in k)
        frames = f"the last {perceptor.history} images" if perceptor.history > 1 else "one image"
        return f"A network of {count:,} weights reads {', '.join(perceptor.names)} from {frames}."

    def explain(self) -> str:
        lines = [self._network(), f"The program is fixed: {self.program.__doc__}"]
        if below := self.perceptor.below:
            lines.append(f"Of those, {', '.join(below.names)} were learned on go-to-pose.")
        if self.settings.dynamics:
            lines.append("The symbols were also asked to follow the program's linear model.")
        return "\n".join(lines)

    def weights(self) -> dict[str, Array]:
        return arrays_of(self.perceptor)

    def set_weights(self, weights: dict[str, Array]) -> None:
        below = None
        if self.settings.practice_share:
            below = Perceptor(self.problem, Categorical(**_POSE))
            own = under("below", weights)
            set_arrays(below, own)
        self._build(below=below)
        set_arrays(self.perceptor, weights)


class PerceivingDynamics(Perceiving):
    TUNED_AS = "perceptor-dynamics"


class Supervised(Perceiving):
    """The ceiling: the same network and program, taught the true symbols on its own episodes."""

    TUNED_AS = "supervised"
    uses = frozenset({Use.REWARD, Use.MODEL, Use.TRUE_STATE})

    def _losses(self) -> Sequence[Loss]:
        return [supervised]

    def explain(self) -> str:
        return f"{super().explain()}\nIt was trained on the true symbols."


class Reinforce(Perceiving):
    """The same network and update with no program: its one symbol is the action."""

    TUNED_AS = "reinforce"
    uses = frozenset({Use.REWARD})

    def _program(self) -> Program:
        if isinstance(self.problem.action_space, spaces.Discrete):
            return lambda action, *told: action[0]
        return lambda action, *told: np.clip(action, -1, 1)

    def _symbols(self) -> SymbolSpace:
        space = self.problem.action_space
        discrete = isinstance(space, spaces.Discrete)
        return Categorical(action=spaces.flatdim(space)) if discrete else Gaussian(action=1.0)

    def _build(self, **options: Any) -> None:
        super()._build(is_told=True)

    def estimate(self) -> None:
        return None

    def explain(self) -> str:
        return f"{self._network()}\nIt has no program, and so no symbols that could be checked."
