"""MuJoCo's interactive viewer, for `render_mode="human"`. It shows the first environment."""

import atexit
import threading
import time

import mujoco
import mujoco.viewer
import numpy as np

from guiderail.envs.core.camera import RenderScene


class Viewer:
    def __init__(self, scene: RenderScene, period: float) -> None:
        self._scene, self._batch = scene, scene.batch
        self._period = period
        self._due = time.monotonic()
        self._model, self._data = self._batch.get_model(0), self._batch.get_data(0)
        before = set(threading.enumerate())
        self._window = mujoco.viewer.launch_passive(
            self._model, self._data, show_left_ui=False, show_right_ui=False
        )
        self._window.opt.geomgroup[1] = 0  # what only observations show
        self._threads = set(threading.enumerate()) - before
        atexit.register(self.close)

    def show(self) -> None:
        """Draw the scene as it is, no sooner than real time."""
        if not self._window.is_running():
            return
        with self._window.lock():
            self._batch.get_model(0, self._model)
            self._batch.get_data(0, self._data)
            mujoco.mj_forward(self._model, self._data)
            if self._scene.liquids:
                self._show_particles(self._window.user_scn)
        self._window.sync()
        time.sleep(max(0.0, self._due - time.monotonic()))
        self._due = time.monotonic() + self._period

    def _show_particles(self, scene: mujoco.MjvScene) -> None:
        positions, _, dye, spacing = self._scene.liquids[0]
        colours = [(*self._model.geom(name).rgba[:3], 1) for name in ("liquid", "dye")]
        size, axes = np.full(3, 0.7 * spacing), np.eye(3).ravel()
        scene.ngeom = min(len(positions), scene.maxgeom)
        for geom, position, dyed in zip(scene.geoms, positions, dye.tolist(), strict=False):
            colour = np.float32(colours[dyed])
            mujoco.mjv_initGeom(geom, mujoco.mjtGeom.mjGEOM_SPHERE, size, position, axes, colour)

    def close(self) -> None:
        # MuJoCo only asks its thread to stop. If that is still drawing when the interpreter shuts
        # GLFW down, the process hangs.
        atexit.unregister(self.close)
        self._window.close()
        for thread in self._threads:
            thread.join(timeout=10)
