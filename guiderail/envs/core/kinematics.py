"""The Panda's tool in closed form, for when MuJoCo's own pass costs too much or is not at hand."""

import numpy as np

from guiderail.arrays import Floats
from guiderail.kernels import compiled

# Franka's modified Denavit-Hartenberg table: for each joint a, d and sin α. α is 0 or ±π/2.
LINKS = np.array(
    [
        (0, 0.333, 0),
        (0, 0, -1),
        (0, 0.316, 1),
        (0.0825, 0, 1),
        (-0.0825, 0.384, -1),
        (0, 0, 1),
        (0.088, 0, 1),
    ]
)


@compiled
def frames(angles: Floats) -> Floats:
    """Each joint's frame, (N, 7, 4, 3): its x, its y, its z, which is the axis, and its origin."""
    out = np.empty((len(angles), len(LINKS), 4, 3))
    world, cosines, sines = np.eye(3), np.cos(angles), np.sin(angles)
    for i in range(len(angles)):
        for k in range(3):
            x, y, z, origin = world[0, k], world[1, k], world[2, k], 0.0
            for joint in range(len(LINKS)):
                a, d, twist = LINKS[joint, 0], LINKS[joint, 1], LINKS[joint, 2]
                if twist:
                    y, z = twist * z, -twist * y
                origin += a * x + d * z
                cos, sin = cosines[i, joint], sines[i, joint]
                x, y = cos * x + sin * y, cos * y - sin * x
                for row, value in enumerate((x, y, z, origin)):
                    out[i, joint, row, k] = value
    return out


def tip_of(last: Floats, tool_length: float) -> Floats:
    """The tool's position, (N, 3), from the last joint's frame."""
    return last[:, 3] + tool_length * last[:, 2]


def level_force(angles: Floats, torques: Floats, tool_length: float) -> Floats:
    """The level force, (N, 2), with which the tool pushes.

    It is least squares on τ = Jᵀ·(force, moment about the vertical).
    """
    joints = frames(angles.astype(float))
    axes, levers = joints[:, :, 2], tip_of(joints[:, -1], tool_length)[:, None] - joints[:, :, 3]
    rows = np.concatenate([np.cross(axes, levers)[..., :2], axes[..., 2:]], axis=2)
    return np.linalg.solve(rows.mT @ rows, rows.mT @ torques[..., None])[:, :2, 0]
