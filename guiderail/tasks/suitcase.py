"""Open a suitcase, and find the two laws that do so."""

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.core.arm import MAX_JOINT_SPEED
from guiderail.envs.suitcase import GAINS, MAX_LID_FORCE, MODES, Suitcase
from guiderail.tasks import modes
from guiderail.tasks.policy import Expert
from guiderail.tasks.task import Budget, Gauge, Task


def two_laws(env: Suitcase) -> Array:
    """Reaches under the handle, then lifts: a PID law in joint space for each."""
    mode, angles, period = env.mode(), env.arm.joint_angles, env.CONTROL_PERIOD
    goal = env.goals[np.arange(env.size), mode]
    kp, ki, kd = GAINS[mode].swapaxes(0, 1)
    velocities = (
        kp * (goal - angles)
        + ki * (goal[:, None] - env.past_angles).sum(axis=1) * period
        - kd * (angles - env.past_angles[:, -1]) / period
    )
    return (velocities / MAX_JOINT_SPEED).clip(-1, 1).astype(np.float32)


TASK = Task(
    name="suitcase",
    summary="Lift a loose suitcase's lid gently, and recover the expert's two PID laws",
    env_id="guiderail/Suitcase-v0",
    revision=2,
    budget=Budget(steps=1_000_000, demonstrations=20),
    expert=Expert(two_laws),
    specification="""
        always(force <= 15) and always(case_shift <= 0.01)
        and always(bump_force <= 5) and always(joint_margin >= 0)
        and always(joint_speed_margin >= 0)
        and (lid_angle <= 0.1 until distance <= 0.05)
        and always(lid_angle >= 0.5 implies always(lid_angle >= 0.3))
        and eventually[0,7.5](lid_angle >= 1.35)
    """,
    structure=modes.SCORES,
    gauges=(Gauge(signal="force", unit="N", full=25.0, good=(0.0, MAX_LID_FORCE)),),
    modes=MODES,
)
