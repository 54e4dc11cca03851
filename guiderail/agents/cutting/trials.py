"""Trial cuts, by which an agent learns without being told the boundary."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from guiderail.agents.cutting.knife import POSE, TORQUES, Knife
from guiderail.arrays import Array, Floats, Ids, Mask

LONGEST = 200
"""Steps, by which a trial is over."""
_VEER = 0.2  # m sideways per m forward
_TURNING = (0.006, 0.135)  # m from the start, between which a cut begins to veer
_WOBBLE = 0.15  # rad
_SURE, _SETTLED = 3, 8  # steps


class Trials(NamedTuple):
    observations: Floats
    """(steps, N, size): those that were acted on."""
    lengths: Ids
    broke: Mask
    succeeded: Mask


class Readings(NamedTuple):
    torques: Floats
    headings: Floats
    in_peel: Mask
    cuts: Ids


def cut_once(
    envs: VectorEnv,
    knife: Knife,
    offsets: Callable[[int], Floats],
    wobble: Callable[[int], Floats | float] = lambda _: 0.0,
) -> Trials:
    """One episode in each environment, with offsets and further turns for each step."""
    seen, lengths = [envs.reset()[0]], np.zeros(envs.num_envs, np.intp)
    broke, succeeded = np.zeros((2, envs.num_envs), bool)
    for step in range(LONGEST):
        poses = seen[-1][:, POSE]
        actions = knife.act(
            poses,
            knife.towards(poses, offsets(step)) + wobble(step),
            np.full(envs.num_envs, step == 0),
        )
        observations, _, terminated, _, info = envs.step(actions)
        seen.append(observations)
        if (ending := terminated & (lengths == 0)).any():
            final = info["final_info"]
            lengths[ending], broke[ending] = step + 1, final["cost"][ending] > 0
            succeeded[ending] = final.get("is_success", succeeded)[ending]
        if lengths.all():
            break
    return Trials(np.array(seen), lengths, broke, succeeded)


def labelled_readings(envs: VectorEnv, knife: Knife, rng: np.random.Generator) -> Readings:
    """Each cut veers, from a random step on, until it jams or tears.

    The last readings before that were in the medium that it veered towards. The knife also wobbles,
    so that the torques of turning are seen in both.
    """
    count = envs.num_envs
    outward, turning = np.arange(count) % 2 == 0, rng.uniform(*_TURNING, count) / knife.stride

    def offsets(step: int) -> Array:
        return np.where(outward, _VEER, -_VEER) * knife.stride * (step - turning).clip(min=0)

    phases = rng.uniform(0, 2 * np.pi, count)
    trials = cut_once(envs, knife, offsets, lambda step: _WOBBLE * np.sin(step + phases))
    cuts = np.flatnonzero(trials.broke & (trials.lengths > turning + _SETTLED)).repeat(_SURE)
    rows = trials.observations[trials.lengths[cuts] - 1 - np.arange(len(cuts)) % _SURE, cuts]
    return Readings(rows[:, TORQUES], rows[:, POSE][:, 2], outward[cuts], cuts)
