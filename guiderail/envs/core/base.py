"""What the single and the vector environment have in common."""

import os
import sys
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from guiderail.arrays import Array
from guiderail.choices import check_choice
from guiderail.envs.core.simulation import Simulation, check_image_size

if TYPE_CHECKING:
    from guiderail.envs.core.viewer import Viewer

RENDER_MODES = ["rgb_array", "depth_array", "segmentation_array", "human"]
VIDEO_SIZE = (480, 640)


class OptionError(TypeError, ValueError):
    """A keyword that the environment does not take."""


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


class EnvBase:
    """Owns a simulation, and shows it in the render mode asked for."""

    def __init__(
        self, simulation: str, render_mode: str | None, options: dict[str, Any], **batch: int
    ) -> None:
        kind = resolve_name(simulation)
        for name in options:
            if name not in kind.options():
                # Libraries such as TorchRL try a keyword, and look for Python's words for this.
                raise OptionError(
                    f"unknown option {name!r}; choose from {', '.join(kind.options())} "
                    f"(unexpected keyword argument {name!r})"
                )
        if render_mode is not None:
            check_choice("render_mode", render_mode, RENDER_MODES)
        # Without a display GLFW would end the whole process, and checkers try every listed mode.
        modes = [mode for mode in RENDER_MODES if mode != "human" or has_display()]
        if render_mode not in (None, *modes):
            raise RuntimeError('render_mode="human" needs a display; "rgb_array" does not')
        self.render_mode = render_mode
        self.simulation: Simulation = kind(**batch, **options)
        self.metadata: dict[str, Any] = {
            "render_modes": modes,
            "render_fps": round(1 / self.simulation.CONTROL_PERIOD),
        }
        self._viewer: Viewer | None = None

    def get_state(self) -> dict[str, Any]:
        """A copy of everything that decides what happens next, later resets included."""
        return self.simulation.get_state()

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Continue from a state that `get_state` returned, here or in a twin environment."""
        self.simulation.set_state(state)

    @property
    def dt(self) -> float:
        """Seconds between actions."""
        return self.simulation.CONTROL_PERIOD

    @property
    def geom_names(self) -> list[str]:
        """What the ids of a segmentation stand for. Unnamed geoms have an empty name."""
        return self.simulation.camera().scene.geom_names

    def picture(
        self, view: str = "video", image_size: Sequence[int] = VIDEO_SIZE, *, shadows: bool = False
    ) -> dict[str, Array]:
        """Colour, depth and segmentation from the "video" or the "observation" camera."""
        camera, size = self.simulation.camera(), check_image_size(image_size)
        depth, segmentation = camera.geometry(view, size)
        color = camera.color(view, size, shadows=shadows, samples=self.simulation.SAMPLES_PER_PIXEL)
        return {"color": color, "depth": depth, "segmentation": segmentation}

    def _frames(self) -> Sequence[Array] | Array | None:
        """One frame per environment, or None if the mode has no frames."""
        match self.render_mode:
            case "rgb_array":
                return self.simulation.camera().color("video", VIDEO_SIZE, shadows=True)
            case "depth_array":
                return self.simulation.camera().geometry("video", VIDEO_SIZE)[0]
            case "segmentation_array":
                return self.simulation.camera().geometry("video", VIDEO_SIZE)[1]
        self._show()
        return None

    def _show(self) -> None:
        if self.render_mode != "human":
            return
        scene = self.simulation.camera().scene
        if self._viewer is None:
            # Imported here because the viewer alone needs OpenGL.
            from guiderail.envs.core.viewer import Viewer

            self._viewer = Viewer(scene, self.simulation.CONTROL_PERIOD)
        self._viewer.show()

    def _close_viewer(self) -> None:
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_viewer": None}
