"""The cutting expert."""

from guiderail.arrays import Array
from guiderail.envs.cut.blade import ALONG
from guiderail.envs.cut.environment import Cut
from guiderail.tasks.cut.steering import steer, towards


def along_the_boundary(env: Cut) -> Array:
    """Steers along the true boundary, half a millimetre on the pulp's side."""
    headings = towards(env.pose, ALONG, env.fruit.boundary, offset=-0.0005, ahead=0.006)
    return steer(env.pose, env.set_point, headings, speed=0.03)
