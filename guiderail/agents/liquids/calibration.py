"""Calibrating the internal model from a stir, or from trial pours."""

from collections.abc import Mapping

import numpy as np

from guiderail.agents.liquids.inference import SIMULATIONS, Calibration, infer
from guiderail.agents.liquids.pouring import Outcome, Pour, simulate_pour
from guiderail.agents.liquids.stirring import Recording, drag, simulate_stir
from guiderail.arrays import Floats

COARSE_PARTICLES = 750
"""Of the internal model. The environments have 1,500."""

_PERIOD = 0.05  # s. Over less, a reading's noise would pass for the tip's speed
_WINDOWS = 5  # of equal length, over which a stir is averaged
_STILL = 0.02  # m/s: a tip that is slower, as in a stiff gel, shows only the readings' noise
# How the coarse model differs from a finer one. Each figure of a stir has a relative error of its
# own, and one that they all share. Faint ones are lost among the knocks of single particles.
_NOISE, _BIAS = (0.06, 0.025), (0.07, 0.025)  # of the drag and of the lean
_KNOCKING_FORCE, _KNOCKING_LEAN = 0.002, 0.007  # N, and rad at a drag of 1 N·s/m
_SHARE_NOISE, _SHARE_BIAS = 0.015, 0.015  # of the liquid, in a pour


def summarise(recording: Recording, inclination: Floats) -> tuple[Floats, Floats, Floats]:
    """By window: the drag in N·s/m, and the root mean squares of the lean and the tip's speed.

    The drag is the work done against the liquid over the squared speed, so swinging adds nothing.
    """
    force, velocity = drag(recording, inclination)
    products = np.column_stack(
        [-np.vecdot(force, velocity), np.sum(inclination[1:-1] ** 2, 1), np.sum(velocity**2, 1)]
    )
    power, lean, speed = np.array([w.mean(axis=0) for w in np.array_split(products, _WINDOWS)]).T
    return power / (speed + _STILL**2), np.sqrt(lean), np.sqrt(speed)


def calibrate(
    recording: Recording,
    *,
    simulations: int = SIMULATIONS,
    particles: int = COARSE_PARTICLES,
    seed: int = 0,
) -> Calibration:
    """The liquid in which the model's rod meets the drag that the recorded one did."""
    if not isinstance(recording, Recording):
        raise ValueError("calibrate takes a Recording; see Recording.from_observations")
    recording = recording.slowed(_PERIOD)
    drags, _, speeds = summarise(recording, recording.inclination)
    swinging = _KNOCKING_LEAN / np.sqrt(drags.clip(min=0.1))  # drag damps it
    noise, bias = np.repeat([_NOISE, _BIAS], _WINDOWS, axis=1)
    faint = np.concatenate([_KNOCKING_FORCE / speeds.clip(min=_STILL / 4), swinging]) / noise

    def features(inclination: Floats) -> Floats:
        """They compare strong figures by their ratio, and faint ones by their difference."""
        return np.arcsinh(np.concatenate(summarise(recording, inclination)[:2]) / faint)

    observed = features(recording.inclination)
    shared = bias * np.tanh(observed)
    return infer(
        lambda liquid: features(simulate_stir(liquid, recording, particles)),
        observed,
        np.outer(shared, shared) + np.diag(noise**2),
        simulations,
        seed,
    )


def calibrate_by_pouring(
    trials: Mapping[Pour, Outcome],
    *,
    simulations: int = SIMULATIONS,
    particles: int = COARSE_PARTICLES,
    seed: int = 0,
) -> Calibration:
    """The liquid of which the model pours and spills as much. One simulation is all the trials."""
    observed = np.ravel(list(trials.values()))
    return infer(
        lambda liquid: np.ravel([simulate_pour(liquid, pour, particles) for pour in trials]),
        observed,
        _SHARE_BIAS**2 + _SHARE_NOISE**2 * np.eye(len(observed)),
        simulations,
        seed,
    )
