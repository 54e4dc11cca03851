"""A CPU ray caster for MuJoCo's primitive shapes. It needs no display and no OpenGL."""

from guiderail.envs.core.camera.camera import Camera
from guiderail.envs.core.camera.scene import RenderScene

__all__ = ["Camera", "RenderScene"]
