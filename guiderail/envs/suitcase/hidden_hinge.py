"""A lid that is part of a plain top, and turns about a flush hinge at its back or at either side.

The rest of the top is a panel that is fixed to the shell, so every shut case looks the same.
Places are in the frame of the shut lid: the middle of the shell's upper back edge, with x to the
back and y to the left.
"""

from collections.abc import Mapping

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.parameters import Choice, Parameter
from guiderail.envs.core.physics import Physics, Scene, load_scene

_TOWARDS = np.array([[1.0, 0, 0], [0, 1, 0], [0, -1, 0]])
"""From the handle to the hinge, for each side: back, left and right."""
PARAMETERS: dict[str, Parameter | Choice] = {
    "side": Choice(standard=((0,), (1,), (2,))),
    # One range for all sides, so that the length does not tell the side. The top ends at 0.17.
    "lid_length": Parameter(standard=(0.12, 0.165), shifted=(0.1, 0.12), allowed=(0.1, 0.165)),
    "hinge_friction": Parameter(standard=(0.2, 0.4), shifted=(0.3, 0.45), allowed=(0.0, 2.0)),
}

_THICKNESS = 0.016  # m, which is the handle's
_TOP = np.array([[-0.22, -0.17, 0.0], [0.0, 0.17, _THICKNESS]])  # its lowest and highest corner
_HANDLE = np.array([-0.25, 0.0, _THICKNESS])  # above the grip, and level with the hinge
_TOP_MASS = 0.4  # kg; the plain lid is twice as thick, and weighs 0.6
_LINING = np.array([-0.008, -0.008, -0.003])  # m, by which its half sizes differ from the lid's
_AXES = np.cross((0, 0, 1), _TOWARDS)  # about which a positive turn raises the handle
_QUATS = np.array([[1, 0, 0, 0], [1, 0, 0, 1], [1, 0, 0, -1]]) / np.sqrt([[1], [2], [2]])


def load() -> Scene:
    """The scene, its lid stripped of all that shows a hinge, with the geoms for `shape`."""
    scene = load_scene("suitcase_hidden.xml")
    case, lid = scene.body("case"), scene.body("lid")
    for geom in [geom for geom in lid.geoms if not geom.name]:
        scene.delete(geom)
    box = {"type": scene.geom("lid").type, "pos": _TOP.mean(axis=0), "size": np.ptp(_TOP, 0) / 2}
    lid.add_geom(name="lining", material="lining", contype=0, conaffinity=0, **box)
    case.add_geom(name="panel", material="leather", friction=scene.geom("lid").friction, **box)
    scene.joint("hinge").solimp_limit[:2] = 0.999  # or a shut lid would sag, and show its hinge
    # The compiler would tie a site at its body's origin to that origin.
    scene.site("hinge").pos, scene.site("hinge").quat = _HANDLE, _QUATS[1]
    return scene


def shape(owner: Physics | RenderScene, parameters: Mapping[str, Array], ids: Ids | slice) -> None:
    """Write each lid into a batch of that scene: the one that is stepped, or drawn."""
    batch, model = owner.batch, owner.model
    side = parameters["side"][ids, 0]
    towards, body = _TOWARDS[side], model.body("lid")
    hinge = _HANDLE + parameters["lid_length"][ids, None] * towards
    lid, panel = (_part(hinge, sign * towards) for sign in (-1, 1))
    middle, half = lid.mean(axis=0), np.ptp(lid, axis=0) / 2
    mass = _TOP_MASS * (2 * half).prod(axis=1) / np.ptp(_TOP, axis=0).prod()
    moments = mass[:, None] * (np.vecdot(half, half)[:, None] - half**2) / 3

    def write(kind: str, name: str, **fields: Floats) -> None:
        index = getattr(model, kind)(name).id
        for field, values in fields.items():
            batch.expand(f"{kind}_{field}")[ids, index] = values

    write("jnt", "hinge", pos=hinge, axis=_AXES[side])
    write("site", "hinge", pos=hinge, quat=_QUATS[side])
    write("body", "lid", mass=mass, ipos=middle, inertia=moments)
    write("geom", "lid", pos=middle, size=half)
    write("geom", "panel", pos=body.pos + panel.mean(axis=0), size=np.ptp(panel, axis=0) / 2)
    if isinstance(owner, RenderScene):  # the physics leaves out what is only for show
        proud = (0, 0, _LINING[2] - 0.0003)
        write("geom", "lining", pos=middle + proud, size=half + _LINING)


def _part(hinge: Floats, direction: Floats) -> Floats:
    """The corners, (2, n, 3), of the part of the top that lies that way from the hinge."""
    low, high = _TOP
    return np.array([np.where(direction > 0, hinge, low), np.where(direction < 0, hinge, high)])
