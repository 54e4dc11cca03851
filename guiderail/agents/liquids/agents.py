"""The agents of the stirring and the pouring task."""

from dataclasses import asdict
from typing import Any

import gymnasium as gym
import numpy as np

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.agents.liquids.calibration import COARSE_PARTICLES, calibrate, calibrate_by_pouring
from guiderail.agents.liquids.inference import SIMULATIONS, Calibration
from guiderail.agents.liquids.planning import best_pour, lost_return
from guiderail.agents.liquids.pouring import Outcome, Pour, Pourer
from guiderail.agents.liquids.stirrer import Stirrer, stir
from guiderail.agents.liquids.stirring import Recording, simulate_stir
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.liquid import LIQUIDS
from guiderail.envs.liquid.simulation import PARTICLES
from guiderail.plotting import Canvas, resize
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.liquids.display import draw_stir


class CalibratingSettings(Settings):
    simulations: int = SIMULATIONS
    particles: int = COARSE_PARTICLES


class PouringSettings(CalibratingSettings):
    pours: int = 20
    """Simulated in the search for the best."""


class UncalibratedSettings(Settings):
    pours: int = 30
    particles: int = PARTICLES


def _beliefs(calibrations: list[Calibration]) -> dict[str, Array]:
    liquids = [asdict(calibration.liquid) for calibration in calibrations]
    beliefs = {name: np.array([liquid[name] for liquid in liquids]) for name in liquids[0]}
    intervals = [(each.viscosity.low, each.viscosity.high) for each in calibrations]
    return beliefs | {"viscosity_interval": np.array(intervals)}


class Calibrator(Agent):
    """Mixes, and works out the liquid from the start of that when it is asked."""

    uses = frozenset({Use.MODEL})
    settings: CalibratingSettings

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        super().__init__(problem, settings)
        self._last: tuple[bytes, Calibration] | None = None
        self.begin(1)

    def begin(self, batch_size: int) -> None:
        self._stirrer = Stirrer(batch_size)
        self._found: list[Calibration | None] = [None] * batch_size

    def act(self, observations: Floats, starting: Mask) -> Array:
        self._found = [None if new else old for old, new in zip(self._found, starting, strict=True)]
        return self._stirrer.act(observations, starting)

    def calibration(self, row: int = 0) -> Calibration | None:
        """None until it has stirred for long enough."""
        if self._found[row] is None and (recording := self._stirrer.recording(row)):
            seen = recording.inclination.tobytes()
            if self._last is None or self._last[0] != seen:  # a replay needs no second search
                options = self.settings.model_dump()
                self._last = seen, calibrate(recording, seed=self.problem.seed, **options)
            self._found[row] = self._last[1]
        return self._found[row]

    def estimate(self) -> dict[str, Array] | None:
        found = [self.calibration(row) for row in range(len(self._found))]
        return _beliefs([each for each in found if each]) if all(found) else None

    def explain_plot(self, figure: Canvas, context: PlotContext) -> None:
        """The stick of its calibrated model, under the same stir."""
        episode = context.episode()
        recording = Recording.from_observations(episode.observations)
        found, particles = self.calibration(), self.settings.particles
        modelled = simulate_stir(found.liquid, recording, particles) if found else None
        resize(figure, 10, 3.4)
        draw_stir(figure.subplots(), episode.times, recording.inclination, modelled, "Its model")

    def explain(self) -> str:
        found = self.calibration()
        return (
            f"From its last stir:\n{found}" if found else "It has not yet stirred for long enough."
        )


class _Pouring(Agent):
    """Plays one pour, blind."""

    uses = frozenset({Use.MODEL})
    pour: Pour | None = None

    def begin(self, batch_size: int) -> None:
        self._pourer = Pourer(batch_size)

    def act(self, observations: Floats, starting: Mask) -> Array:
        if self.pour is None:
            raise ValueError(f"{type(self).__name__} has no pour yet: call its fit or its prepare")
        return self._pourer.act(self.pour, observations, starting)


class StirToPour(_Pouring):
    probe = "stir"
    settings: PouringSettings
    calibration: Calibration | None = None

    def _calibrate(self, probe_env: gym.Env, **options: int) -> Calibration:
        return calibrate(stir(probe_env), **options)

    def prepare(self, probe_env: gym.Env) -> None:
        """Handle the liquid that the next episodes have, and choose their pour."""
        model: dict[str, Any] = {"particles": self.settings.particles, "seed": self.problem.seed}
        found = self._calibrate(probe_env, simulations=self.settings.simulations, **model)
        self.calibration = found
        self.pour, [self._expected] = best_pour([found.liquid], trials=self.settings.pours, **model)

    def estimate(self) -> dict[str, Array] | None:
        return _beliefs([self.calibration] * max(self._batch_size, 1)) if self.calibration else None

    def explain(self) -> str:
        if self.calibration is None:
            return f"It calibrates on each liquid by a {self.probe}, and has not yet met one."
        return (
            f"The last liquid, by its {self.probe}:\n{self.calibration}\n"
            f"It pours at {self.pour},\nand expects {self._expected}."
        )


class PourToPour(StirToPour):
    probe = "pour"
    TRIALS = (Pour(speed=0.7, distance=0.02), Pour(speed=0.85, distance=0.02))
    """As bold as they can be without flooding the glass with water."""

    def _calibrate(self, probe_env: gym.Env, **options: int) -> Calibration:
        self._trials = {pour: Pourer.try_out(pour, probe_env) for pour in self.TRIALS}
        return calibrate_by_pouring(self._trials, **options)

    def explain(self) -> str:
        trials = self._trials.items() if self.calibration else ()
        lines = [f"A trial at {pour.speed:.2f} rad/s left {outcome}." for pour, outcome in trials]
        return "\n".join([*lines, super().explain()])


class Uncalibrated(_Pouring):
    """The one pour of the highest mean return over water, glycerin and gel.

    It is found at the environment's own resolution, so that no error of a model counts against it.
    """

    settings: UncalibratedSettings

    def fit(self, training: Training) -> None:
        self.pour, self._expected = best_pour(
            list(LIQUIDS.values()),
            lost_return,
            trials=self.settings.pours,
            particles=self.settings.particles,
            seed=self.problem.seed,
        )

    def weights(self) -> dict[str, Array]:
        return {"pour": np.array(self.pour), "expected": np.array(self._expected)}

    def set_weights(self, weights: dict[str, Array]) -> None:
        self.pour = Pour(*weights["pour"].tolist())
        self._expected = [Outcome(*shares) for shares in weights["expected"].tolist()]

    def explain(self) -> str:
        expected = (f"  {name}: {each}" for name, each in zip(LIQUIDS, self._expected, strict=True))
        return "\n".join([f"It pours every liquid at {self.pour}, and expects:", *expected])
