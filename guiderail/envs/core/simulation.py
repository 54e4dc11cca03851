"""An environment, written once over arrays with a leading batch axis."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, partial, reduce
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from numpy.typing import ArrayLike, DTypeLike

from guiderail.arrays import Array, Floats, Ids, Mask, Tree
from guiderail.choices import check_choice
from guiderail.envs.core import actions, conditions
from guiderail.envs.core.camera import Camera, RenderScene
from guiderail.envs.core.conditions.episode import EpisodeConditions
from guiderail.envs.core.conditions.limits import Limit, in_force
from guiderail.envs.core.conditions.ranges import values_and_ranges
from guiderail.envs.core.conditions.values import MAX_DELAY, number
from guiderail.envs.core.layout import Layout
from guiderail.envs.core.parameters import SPLITS, Choice, Parameter, Sampler
from guiderail.envs.core.physics import DivergenceError, Physics, Scene

OBS_MODES = ("state", "pixels")


class StepOutcome(NamedTuple):
    """Where each environment stands. Every array is new, and has shape (N,)."""

    margins: dict[str, Floats]
    cost: Floats
    success: Mask


class Simulation(ABC):
    """`size` independent copies of one environment.

    A subclass declares the class attributes below and fills in the abstract methods. Whatever it
    carries from step to step lives in arrays from `remember`, which is all that saving, copying
    and pickling need. It draws random numbers at reset only, so that an episode never depends on
    the rest of the batch.

    For a batch of one, NumPy's overhead outweighs the physics. So what runs at every step calls
    ufuncs directly: `np.minimum.reduce(x)` costs half of what `x.min()` does.
    """

    CONTROL_PERIOD: ClassVar[float]
    """Seconds between actions: a whole number of the scene's time steps."""
    PARAMETERS: Mapping[str, Parameter | Choice] = {}
    """Where they depend on an option, the constructor sets them before it calls this one."""
    LIMITS: ClassVar[Mapping[str, Limit]] = {}
    """Those that the option `limits` may move. `margins` reads them from `limits`."""
    STATE: ClassVar[Layout]
    """The observation under `obs_mode="state"`."""
    PROPRIOCEPTION: ClassVar[Layout | None] = None
    """The readings that join the image under `obs_mode="pixels"`."""
    IMAGES: ClassVar[tuple[str, ...]] = ("image",)
    """The keys of the images there."""
    action_scale: float | Floats = 1.0
    """What an action of 1 commands, in SI units: one number, or one for each entry."""
    SAMPLES_PER_PIXEL: ClassVar[int] = 2
    """Of pixel observations: 2, 4 or 8."""
    ENVS_PER_THREAD: ClassVar[int] = 8
    """With fewer, waking a thread costs more than it saves."""
    HARD: ClassVar[Mapping[str, Any]] = {}
    """The options of its hard level, as plain JSON."""
    DEPARTURES: Mapping[str, str] = {}
    """The checks of the conformance test that it departs from on purpose, each with the reason."""

    _arguments: dict[str, Any]
    _fixed: Mapping[str, Any] = {}
    """Parameters that an option of the environment pins for every episode."""

    def __new__(cls, **arguments: Any) -> Self:
        simulation = super().__new__(cls)
        simulation._arguments = arguments
        return simulation

    def __init__(
        self,
        scene: Scene,
        *,
        action_space: spaces.Box | spaces.Discrete,
        size: int = 1,
        threads: int = 1,
        split: str = "standard",
        obs_mode: str = "state",
        image_size: Sequence[int] = (64, 64),
        parameters: Mapping[str, Any] | None = None,
        limits: Mapping[str, float] | None = None,
        sensors: Mapping[str, Mapping[str, Any]] | None = None,
        action_delay: int = 0,
        appearance: Mapping[str, Any] | None = None,
    ) -> None:
        self.size = size
        self.split = check_choice("split", split, SPLITS)
        self.obs_mode = check_choice("obs_mode", obs_mode, OBS_MODES)
        self.image_size = check_image_size(image_size)
        self.action_space = action_space
        self.observation_space = self._observation_space()

        substeps = round(self.CONTROL_PERIOD / scene.option.timestep)
        if substeps < 1 or not math.isclose(substeps * scene.option.timestep, self.CONTROL_PERIOD):
            raise ValueError(
                f"{type(self).__name__}.CONTROL_PERIOD, {self.CONTROL_PERIOD:g} s, must be a whole "
                f"number of its scene's time steps of {scene.option.timestep:g} s"
            )
        self.physics = Physics(scene, size=size, substeps=substeps, threads=threads)
        fresh = [seeding.np_random() for _ in range(size)]
        self.generators = [generator for generator, _ in fresh]
        self.seeds = [seed for _, seed in fresh]
        """What each generator started from."""
        values, ranges = values_and_ranges(self.PARAMETERS, parameters, split)
        self.PARAMETERS = {**self.PARAMETERS, **ranges}
        self._sampler = Sampler(self.PARAMETERS, split)
        fixed = {name: value for name, value in self._fixed.items() if name not in ranges}
        self._pinned = self._sampler.check(fixed | values, size)
        self._arrays: dict[str, Array] = dict(self.physics.arrays)
        self._ready = self.remember("ready", dtype=bool)
        self.steps = self.remember("steps", dtype=np.int64)
        self._succeeded_at = self.remember("succeeded_at", dtype=np.int64)
        self.parameters = {
            name: self.remember(f"parameter.{name}", parameter.shape, parameter.dtype)
            for name, parameter in self.PARAMETERS.items()
        }

        self.limits = in_force(self.LIMITS, limits)
        self.action_delay = int(number("action_delay", action_delay, 0, MAX_DELAY, whole=True))
        self._conditions = EpisodeConditions(self, sensors, appearance)

    # What an environment defines.

    @abstractmethod
    def _start(self, ids: Ids) -> None:
        """Begin episodes from `parameters`, in physics that has just been cleared."""

    def _conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        """Which drawn parameters cannot go together, by the reason. Those are drawn again."""
        return {}

    def _configure(self, ids: Ids) -> None:  # noqa: B027
        """Write `parameters` into the per-simulation model fields, if any depend on them."""

    @abstractmethod
    def _advance(self, actions: Array) -> None:
        """Apply valid actions, (N, A) floats or (N,) integers, for one control period."""

    @abstractmethod
    def _readings(self) -> dict[str, Array]:
        """The entries of `STATE`, each (N, size)."""

    def _update_visuals(self, scene: RenderScene) -> None:  # noqa: B027
        """Show in the scene what MuJoCo's state does not hold."""

    @abstractmethod
    def reward_terms(self) -> dict[str, Floats]:
        """The named parts of the last step's reward, each (N,)."""

    @abstractmethod
    def margins(self) -> dict[str, Floats]:
        """Distance to each limit in SI units, worst over the last step's substeps, each (N,)."""

    @abstractmethod
    def success(self) -> Mask:
        """Whether the task is done, (N,)."""

    def terminated(self, outcome: StepOutcome) -> Mask:
        """Whether the episode has ended for a reason other than time, (N,)."""
        return outcome.success.copy()

    def constraint(self) -> tuple[Floats, Floats]:
        """The true A·y = b on the action y: (N, rows, A) and (N, rows). Idle rows are zero."""
        columns = math.prod(self.action_space.shape or ())
        return np.zeros((self.size, 0, columns)), np.zeros((self.size, 0))

    @abstractmethod
    def truth(self) -> dict[str, Array]:
        """The hidden structure by name, as new arrays."""

    @abstractmethod
    def signals(self) -> dict[str, Floats]:
        """The quantities that specifications speak of, as new (N,) arrays."""

    # What every environment shares.

    @classmethod
    def options(cls) -> list[str]:
        """The keywords that `gym.make` accepts for this environment."""
        constructors = [
            vars(kind).get("__init__") for kind in cls.__mro__[: cls.__mro__.index(Simulation)]
        ]
        own = {name for each in constructors if each for name in each.__kwdefaults__ or {}}
        return ["split", "obs_mode", "image_size", "render_mode", *sorted(own), *conditions.OPTIONS]

    def remember(self, name: str, shape: tuple[int, ...] = (), dtype: DTypeLike = float) -> Array:
        """A zeroed (N, *shape) array that is part of the state. Write to it in place."""
        self._arrays[name] = np.zeros((self.size, *shape), dtype)
        return self._arrays[name]

    def episode_keys(self) -> Array:
        """For `conditions.randomness`, (N,). Ask in the constructor; each reset renews them."""
        return self._conditions.keep_keys(self.remember)

    def first_success(self) -> Mask:
        """Whether the last step was the episode's first to succeed, (N,). It pays a bonus once."""
        success = self.success()
        if not np.count_nonzero(success):
            return success
        np.copyto(self._succeeded_at, self.steps, where=success & (self._succeeded_at == 0))
        return success & (self._succeeded_at == self.steps)

    def reset(
        self,
        ids: Ids,
        seeds: Sequence[int | None] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Start new episodes in `ids`. `seeds` and `options` speak of the whole batch."""
        pinned = self._pinned | self._sampler.check(options or {}, self.size)
        seeded = {}
        if seeds is not None:
            seeded = {i: seeding.np_random(seeds[i]) for i in ids if seeds[i] is not None}
            for i, pair in seeded.items():
                self.generators[i], self.seeds[i] = pair
        self._conditions.start(ids, seeded)
        for name, values in self._draw(ids, pinned).items():
            self.parameters[name][ids] = values
        self.steps[ids] = self._succeeded_at[ids] = 0
        self._ready[ids] = True
        self._configure(ids)
        self.physics.clear(ids)
        self._start(ids)
        self.physics.fill_trace(ids)

    def starts(self) -> Sampler:
        """All that a reset leaves to chance."""
        drawn = {name: each for name, each in self.PARAMETERS.items() if name not in self._pinned}
        return Sampler(drawn, self.split)

    def conflicting(self, values: Mapping[str, Array]) -> Mask:
        """Which of a batch of parameters a reset would refuse."""
        nowhere = np.zeros(len(next(iter(values.values()), ())), bool)
        return reduce(np.logical_or, self._conflicts(values).values(), nowhere)

    def _draw(self, ids: Ids, pinned: Mapping[str, Array], tries: int = 100) -> dict[str, Array]:
        values = self._sampler.draw([self.generators[i] for i in ids])
        values |= {name: value[ids] for name, value in pinned.items()}
        conflicts = {reason: rows for reason, rows in self._conflicts(values).items() if rows.any()}
        if conflicts:
            # Past the last try, draw on while chance has added a second reason to the true one.
            if tries <= 0 and (len(conflicts) == 1 or tries < -20):
                raise ValueError(
                    f"under these reset options and parameters {next(iter(conflicts))}"
                )
            again = reduce(np.logical_or, conflicts.values())
            for name, redrawn in self._draw(ids[again], pinned, tries - 1).items():
                values[name][again] = redrawn
        return values

    def step(self, actions: Array) -> Floats:
        """Advance under actions from `check_actions`, and return the rewards, (N,)."""
        if np.count_nonzero(self._ready) < self.size:
            raise ResetNeeded("call reset() before step()")
        if self.action_delay:
            actions = self._conditions.delayed(actions)
        try:
            self._advance(actions)
        except DivergenceError:
            self._ready[:] = False
            raise
        self.steps += 1
        return reduce(np.add, self.reward_terms().values())

    def check_actions(self, given: ArrayLike, batch: tuple[int, ...]) -> Array:
        """Actions shaped (*batch, ...) as valid ones with a batch axis."""
        if isinstance(space := self.action_space, spaces.Discrete):
            return actions.discrete(given, batch, int(space.n))
        return actions.continuous(given, batch, space.shape[0])

    def outcome(self) -> StepOutcome:
        margins = self.margins()
        broken = np.array(tuple(margins.values()) or [np.zeros(self.size)]) < 0.0
        return StepOutcome(margins, np.add.reduce(broken, dtype=float), self.success())

    def sense(self) -> Tree:
        """What an agent gets: `observe`, through the option `sensors`."""
        if not (sensors := self._conditions.sensors).arrays:
            return self.observe()
        return sensors.read(self.observe(), self._conditions.keys, self.steps)

    def observe(self) -> Tree:
        """What perfect sensors read."""
        if self.obs_mode == "state":
            return self.STATE.pack(self._readings())
        image = self.camera().color("observation", self.image_size, samples=self.SAMPLES_PER_PIXEL)
        if self.PROPRIOCEPTION is None:
            return image
        return {"image": image, "proprioception": self.PROPRIOCEPTION.pack(self._readings())}

    def _observation_space(self) -> spaces.Space:
        if self.obs_mode == "state":
            return self.STATE.space()
        image = spaces.Box(0, 255, (*self.image_size, 3), np.uint8)
        if self.PROPRIOCEPTION is None:
            return image
        return spaces.Dict(image=image, proprioception=self.PROPRIOCEPTION.space())

    @cached_property
    def _camera(self) -> Camera:
        camera = Camera(RenderScene(self.physics), self.physics.batch.nthread)
        if appearance := self._conditions.appearance:
            camera.offsets, camera.gains = appearance.offsets, appearance.gains
        return camera

    def camera(self) -> Camera:
        """The camera, with its scene posed as the environments are now."""
        self._update_visuals(self._camera.scene)
        self._camera.scene.follow(self.physics)
        return self._camera

    def get_state(self) -> dict[str, Any]:
        """A copy of everything that decides the future, random generators included."""
        state: dict[str, Any] = {name: array.copy() for name, array in self._arrays.items()}
        state["generators"] = [generator.bit_generator.state for generator in self.generators]
        return state | {"seeds": list(self.seeds)}

    def set_state(self, state: Mapping[str, Any]) -> None:
        for name, array in self._arrays.items():
            if name not in state or np.shape(state[name]) != array.shape:
                raise ValueError(
                    f"the state's {name!r} is missing or not shaped {array.shape}: it must come "
                    "from get_state() of an environment with the same id, options and size"
                )
        for name, array in self._arrays.items():
            array[...] = state[name]
        for generator, saved in zip(self.generators, state["generators"], strict=True):
            generator.bit_generator.state = saved
        self.seeds[:] = map(int, state["seeds"])
        self._configure(np.flatnonzero(self._ready))

    def copy(self, rows: Sequence[int]) -> Self:
        """A new simulation, on one thread, that goes on from these environments' states."""
        arguments: dict[str, Any] = self._arguments | {"size": len(rows), "threads": 1}
        other = type(self)(**arguments)
        other.set_state({name: [each[i] for i in rows] for name, each in self.get_state().items()})
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        # A MuJoCo batch cannot be pickled: build a new one and restore the state into it.
        return partial(type(self), **self._arguments), (), self.get_state()

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self.set_state(state)


def check_image_size(size: Sequence[int]) -> tuple[int, int]:
    largest = 4096
    sides = np.asarray(size)
    if (
        sides.shape != (2,)
        or sides.dtype.kind != "i"
        or not 0 < sides.min() <= sides.max() <= largest
    ):
        raise ValueError(f"image_size must be (height, width), from 1 to {largest}, got {size!r}")
    return int(sides[0]), int(sides[1])
