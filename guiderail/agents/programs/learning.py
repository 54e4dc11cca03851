"""The whole pipeline: from one demonstration to a routine."""

import colorsys
from collections import Counter
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from guiderail.agents.programs.camera_pose import centre_on_objects, locate_by_arm
from guiderail.agents.programs.filtering import filter_laws
from guiderail.agents.programs.grounding import UPDATES, Grounding, crop_around
from guiderail.agents.programs.induction import EDIT_COST, induce
from guiderail.agents.programs.laws import Motion, Segment, change_points
from guiderail.agents.programs.priors import flat_prior, saliency_prior, upcoming_prior
from guiderail.agents.programs.rig import Rig
from guiderail.agents.programs.routine import Landmark, Routine
from guiderail.agents.programs.symbols import agreed_symbols
from guiderail.agents.programs.visuomotor import check_images, imitate
from guiderail.arrays import Array
from guiderail.choices import check_choice
from guiderail.envs.core.arm import JOINTS
from guiderail.envs.inspection.environment import MAX_GOALS

METHODS = ("change-points", "upcoming", "saliency", "flat")
"""Least squares, or the particle filter under one of its priors."""
_SCENES = 32  # pictures that are kept, as what the goals must be told from
_HUES = {"red": 0, "orange": 28, "yellow": 55, "green": 125, "cyan": 180, "blue": 225}  # degrees
_HUES |= {"purple": 280, "pink": 325}
_PALE = 0.25  # the saturation below which a thing is grey


def segment(
    images: ArrayLike, motion: Motion, rig: Rig, method: str = "change-points", seed: int = 0
) -> list[Segment]:
    match check_choice("method", method, METHODS):
        case "change-points":
            return change_points(motion)
        case "saliency":
            pictures = check_images(images)
            saliency = imitate(pictures, motion, seed=seed).saliency(pictures, motion.angles)
            prior = saliency_prior(motion, saliency, rig)
        case "upcoming":
            prior = upcoming_prior(motion)
        case "flat":
            prior = flat_prior(motion)
    return filter_laws(motion, prior, seed=seed)


def learn_routine(
    images: ArrayLike,
    angles: ArrayLike,
    velocities: ArrayLike,
    rig: Rig | None = None,
    *,
    method: str = "change-points",
    edit_cost: float = EDIT_COST,
    noise: float | None = None,
    updates: int = UPDATES,
    seed: int = 0,
) -> Routine:
    """The first three have a row per step: uint8 pictures, radians, and radians a second.

    The `rig` is by default that of Inspect-v0. Its camera may be some centimetres off, since the
    arm's motion shows where it is. It and the objects must stay put during the demonstration.
    """
    rig = rig or Rig.of_inspect()
    motion = Motion(angles, velocities, limit=rig.max_speed, noise=noise)
    pictures = check_images(images, len(motion))
    if motion.angles.shape[1] != JOINTS:
        raise ValueError(f"a rig has {JOINTS} joints, but the angles have {motion.angles.shape[1]}")
    symbols = agreed_symbols(motion, partial(segment, pictures, rig=rig, method=method, seed=seed))
    if len(symbols.laws) > MAX_GOALS:
        raise ValueError(
            f"the motion takes {len(symbols.laws)} laws to explain, and a routine may have "
            f"{MAX_GOALS} goals; if they are fewer, give a larger noise than {motion.noise:.2g}"
        )

    some = np.s_[:: -(-len(pictures) // _SCENES)]
    scenes = pictures[some].copy()
    rig = locate_by_arm(rig, scenes, motion.angles[some])
    still = np.median(scenes, axis=0).astype(np.uint8)  # the arm moves, so it vanishes
    tools = rig.tool_position(np.array([law.goal for law in symbols.laws]))
    pixels = rig.pixels(tools[:, :2], still.shape)
    if not np.all((pixels >= 0) & (pixels <= np.array(still.shape[:2]) - 1)):
        raise ValueError("the arm goes to a goal that the camera does not see; check the rig")
    rig, pixels = centre_on_objects(rig, still, tools[:, :2])
    crops = [crop_around(still, pixel) for pixel in pixels]
    names = _names(crops)
    goals = {
        name: Landmark(crop, float(tool[2]), law.gain)
        for name, crop, tool, law in zip(names, crops, tools, symbols.laws, strict=True)
    }
    program = induce([names[symbol] for symbol in symbols.sequence], edit_cost, symbols.doubtful)
    grounding = Grounding.learn(crops, scenes, updates=updates, seed=seed)
    return Routine(program.source, goals, grounding, scenes, rig)


def _names(crops: list[Array]) -> list[str]:
    """By the colour in the middle. A second of one colour gets a number."""
    names, seen = [], Counter[str]()
    for crop in crops:
        hue, saturation, _ = colorsys.rgb_to_hsv(*crop[len(crop) // 2, len(crop) // 2] / 255)
        nearest = max(_HUES, key=lambda name: np.cos(2 * np.pi * hue - np.radians(_HUES[name])))
        name = nearest if saturation > _PALE else "grey"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return names
