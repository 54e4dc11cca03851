"""A program together with its goals: what each looks like, and how to go there."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from gymnasium import spaces

from guiderail.agents.core.checkpoint import Stored, nested, under
from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.programs.grounding import UPDATES, Grounding
from guiderail.agents.programs.program import Program
from guiderail.agents.programs.rig import Rig
from guiderail.agents.programs.running import Runner
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array, Mask, Tree
from guiderail.envs.core.arm import JOINTS
from guiderail.envs.inspection.environment import MAX_GOALS
from guiderail.policies import Batched, as_batch


class Landmark(NamedTuple):
    """A goal is the pose above whatever looks like `crop`."""

    crop: Array
    height: float
    """Of the tool, in metres."""
    gain: float


class Routine(Batched, Stored):
    """A policy, with SB3's `predict`. Its methods return new routines, and leave it as it is."""

    MARK = "source"
    assumed: Mapping[str, Array] | None = None
    """A `sequence` and `goals` to act on, in place of its program and of what it sees."""

    def __init__(
        self,
        source: str,
        goals: Mapping[str, Landmark],
        grounding: Grounding,
        scenes: Array,
        rig: Rig,
    ) -> None:
        self.program = Program(source, goals)
        self.goals, self.grounding, self.scenes, self.rig = dict(goals), grounding, scenes, rig
        self._space = spaces.Dict(
            image=spaces.Box(0, 255, scenes.shape[1:], np.uint8),
            proprioception=spaces.Box(-np.inf, np.inf, (JOINTS,)),
        )

    def __str__(self) -> str:
        return str(self.program)

    def edited(self, source: str | Program) -> Self:
        """With another program over the same goals."""
        text = source.source if isinstance(source, Program) else source
        return type(self)(text, self.goals, self.grounding, self.scenes, self.rig)

    def with_goal(self, name: str, crop: Array, *, updates: int = UPDATES, seed: int = 0) -> Self:
        """With one more goal, at the others' median height and gain. It trains for some seconds."""
        if not isinstance(name, str) or not name.isprintable() or not name:
            raise ValueError(f"a goal's name must be a line of text, got {name!r}")
        if name.casefold() in map(str.casefold, self.goals):
            raise ValueError(f"there is already a goal {name!r}")
        if len(self.goals) == MAX_GOALS:
            raise ValueError(f"a routine may have {MAX_GOALS} goals")
        height, gain = np.median([goal[1:] for goal in self.goals.values()], axis=0).tolist()
        goals = self.goals | {name: Landmark(np.array(crop), height, gain)}
        crops = [goal.crop for goal in goals.values()]
        grounding = Grounding.learn(crops, self.scenes, updates=updates, seed=seed)
        return type(self)(self.program.source, goals, grounding, self.scenes, self.rig)

    def _as_batch(self, observation: Tree) -> tuple[Tree, int, bool]:
        if not isinstance(observation, dict):
            raise ValueError(
                'a routine needs pictures: make the environment with obs_mode="pixels"'
            )
        return as_batch({key: observation[key] for key in self._space}, self._space)

    def begin(self, batch_size: int) -> None:
        sequence = np.array([list(self.goals).index(str(goal)) for goal in self.program.expand()])
        heights, gains = np.array([goal[1:] for goal in self.goals.values()]).T
        still = np.median(self.scenes, axis=0)
        self._runner = Runner(batch_size, sequence, heights, gains, self.grounding, self.rig, still)
        if self.assumed:
            self._runner.hold(self.assumed["sequence"], self.assumed["goals"])

    def act(self, observations: Tree, starting: Mask) -> Array:
        images, angles = observations["image"], observations["proprioception"]
        actions = self._runner.velocities(images, angles, starting) / self.rig.max_speed
        return actions.clip(-1, 1).astype(np.float32)

    def estimate(self) -> dict[str, Array]:
        """After `predict`, for each of its batch: the goals' poses, and where the program is."""
        if not (size := self._batch_size) or self.assumed:
            return {}
        runner, lines = self._runner, np.array([step.line for step in self.program.steps])
        return {
            "sequence": np.broadcast_to(runner.sequence, (size, len(lines))),
            "done": runner.done.copy(),
            "goals": runner.poses.copy(),
            "line": lines[runner.current],
            "aim": np.array(list(self.goals))[runner.sequence[runner.current]],
            "source": np.broadcast_to(self.program.source, size),
        }

    def arrays(self) -> dict[str, Array]:
        own = {
            "source": np.array(self.program.source),
            "rig": np.array(self.rig.model_dump_json()),
            "scenes": self.scenes,
            "names": np.array(list(self.goals)),
            "laws": np.array([goal[1:] for goal in self.goals.values()]),
        }
        own |= {f"crop.{k}": goal.crop for k, goal in enumerate(self.goals.values())}
        return own | nested(grounding=arrays_of(self.grounding))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        goals = {
            name: Landmark(arrays[f"crop.{k}"], *arrays["laws"][k].tolist())
            for k, name in enumerate(arrays["names"].tolist())
        }
        with seeded(0):
            grounding = Grounding(len(goals))
        set_arrays(grounding, under("grounding", arrays))
        rig = Rig.model_validate_json(arrays["rig"].item())
        return cls(arrays["source"].item(), goals, grounding, arrays["scenes"], rig)
