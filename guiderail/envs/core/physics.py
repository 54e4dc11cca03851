"""A batch of MuJoCo simulations, stepped one control period at a time."""

from pathlib import Path
from typing import TypeAlias

import mujoco
import numpy as np

from guiderail import assets
from guiderail.arrays import Floats, Ids
from guiderail.envs.core import scene_files
from guiderail.envs.core.forking import fork_safe_batch

Scene: TypeAlias = mujoco.MjSpec

_VELOCITY_STAGE = int(mujoco.mjtStage.mjSTAGE_VEL)
_NO_STAGE = int(mujoco.mjtStage.mjSTAGE_NONE)


class DivergenceError(RuntimeError):
    """The physics left the range where its results mean anything."""


def load_scene(name: str | Path) -> Scene:
    """Parse a file of `guiderail.assets`, or one given by its absolute path.

    A user's may include "panda.xml" and "studio.xml" as if they were beside it.
    """
    path = assets.FOLDER / name
    lent = [each for each in ("panda.xml", "studio.xml") if not path.with_name(each).exists()]
    scene = mujoco.MjSpec.from_file(
        str(path), include={each: (assets.FOLDER / each).read_bytes() for each in lent} or None
    )
    if not path.is_relative_to(assets.FOLDER):
        scene_files.note(scene, path)
    return scene


def linearise(scene: Scene) -> tuple[Floats, Floats]:
    """A and B of one time step about rest; the state is positions, then velocities."""
    model = scene.compile()
    transition, control = np.zeros((2 * model.nv, 2 * model.nv)), np.zeros((2 * model.nv, model.nu))
    mujoco.mjd_transitionFD(
        model, mujoco.MjData(model), 1e-6, True, transition, control, None, None
    )
    return transition, control


class Physics:
    """`size` copies of a scene, with a record of every substep of the last control period.

    Geoms that are only for show are left out of the model that is stepped; the camera keeps its
    own copy of the whole scene, so drawing can never disturb a rollout.
    """

    def __init__(self, scene: Scene, *, size: int, substeps: int, threads: int) -> None:
        self.scene = scene
        self.substeps = substeps
        self.timestep: float = scene.option.timestep
        lean = scene.copy()
        lean.compiler.discardvisual = True
        self.model = lean.compile()
        self.batch = fork_safe_batch(self.model, size, threads)
        self.qpos: Floats = self.batch.qpos
        self.qvel: Floats = self.batch.qvel
        self.ctrl: Floats = self.batch.ctrl
        self._warnings = self.batch.warning

        # With one substep and no sensor, the state is the whole record.
        self._recording = substeps > 1 or self.model.nsensor > 0
        self._sensors_now: Floats = self.batch.sensordata
        shape = (size, substeps, self.model.nq)
        self.qpos_trace = np.zeros(shape) if self._recording else self.qpos[:, None]
        """Positions after each substep, (N, substeps, nq)."""
        self._during = np.zeros((size, substeps, self.model.nsensordata))
        self._after = np.zeros_like(self._during)
        self._records = {"qpos": self.qpos_trace, "sensordata": self._during}

    @property
    def arrays(self) -> dict[str, Floats]:
        """The live arrays that make up the state."""
        return {
            "physics": self.batch.state,
            "qpos_trace": self.qpos_trace,
            "sensors_during": self._during,
            "sensors_after": self._after,
        }

    def sensor(self, name: str, through: str | None = None) -> Floats:
        """A live view of a sensor, or a run of them, over the last period, (N, substeps, dim).

        A force is the one that acted during each substep. A position or a velocity is the one
        after it, so `[:, -1]` is current.
        """
        first, last = self.model.sensor(name), self.model.sensor(through or name)
        trace = self._during if first.needstage[0] > _VELOCITY_STAGE else self._after
        return trace[:, :, first.adr[0] : last.adr[0] + last.dim[0]]

    def clear(self, ids: Ids) -> None:
        """Return simulations to the model's defaults: controls, warm start and mocap too."""
        self.batch.reset(ids, stage=_NO_STAGE)

    def fill_trace(self, ids: Ids) -> None:
        """Fill the record as if these simulations had stood still in their present state."""
        if not self._recording:
            return
        self.batch.forward(ids)
        self._during[ids] = self._after[ids] = self._sensors_now[ids, None]
        self.qpos_trace[ids] = self.qpos[ids, None]

    def step(self) -> None:
        """Advance one control period under `ctrl`."""
        if self._recording:
            self._step_and_record()
        else:
            self.batch.step()
        if np.count_nonzero(self._warnings):
            self._raise_divergence()

    def substep(self, index: int, *, posed: bool = True) -> None:
        """One of `step`'s substeps, for a caller that acts between them.

        Poses are then current. If not `posed`, which is a third cheaper, only after the last one.
        """
        self.batch.step()
        self._during[:, index], self.qpos_trace[:, index] = self._sensors_now, self.qpos
        if index and not posed:
            self._after[:, index - 1] = self._sensors_now
        if posed or index == self.substeps - 1:
            self.batch.forward(stage=_VELOCITY_STAGE)
            self._after[:, index] = self._sensors_now
        if np.count_nonzero(self._warnings):
            self._raise_divergence()

    def run(self, ids: Ids, substeps: int) -> Floats:
        """Advance some simulations, off the record. Returns their positions, (n, substeps, nq)."""
        path = self.batch.rollout(substeps, ids=ids)["qpos"]
        if np.count_nonzero(self._warnings):
            self._raise_divergence()
        return path

    def read_sensors(self, ids: Ids) -> Floats:
        """All the sensors of some simulations, as they are now, (n, sensors)."""
        self.batch.forward(ids)
        return self._sensors_now[ids]

    def _step_and_record(self) -> None:
        self.batch.rollout(self.substeps, record=tuple(self._records), out=self._records)
        # MuJoCo reads its sensors before it integrates, so positions and velocities are one
        # substep behind: shift them, and compute the last.
        self.batch.forward(stage=_VELOCITY_STAGE)
        self._after[:, :-1] = self._during[:, 1:]
        self._after[:, -1] = self._sensors_now

    def deepest_contact(self) -> float:
        """m by which any two geoms overlap now, in any simulation."""
        depths = [0.0]
        for i in range(self.batch.nsim):
            data = self.batch.get_data(i)
            mujoco.mj_fwdPosition(self.batch.get_model(i), data)
            depths += (-data.contact.dist).tolist()
        return max(depths)

    def jacobian(self, body: str, points: Floats) -> Floats:
        """∂p/∂q of world points (N, 3) that move with `body`, (N, 3, nv)."""
        return self.batch.jac(self.model.body(body).id, points)[0]

    def _raise_divergence(self) -> None:
        # MuJoCo only counts a warning and resets the simulation.
        counts = self.batch.warning[..., 1].copy()
        self.batch.warning[:] = 0
        ids, kinds = np.nonzero(counts)
        raise DivergenceError(
            f"the physics diverged in environment {ids[0]} ({mujoco.mjtWarning(kinds[0]).name}); "
            "reset it or restore a saved state"
        )
