"""The cutting expert."""

from guiderail.arrays import Array
from guiderail.envs.cut.blade import ALONG, JAM_DEPTH, LEAN
from guiderail.envs.cut.environment import MAX_FORCE, Cut
from guiderail.tasks.cut.steering import steer, towards


def along_the_boundary(env: Cut) -> Array:
    """Steers along the true boundary, half a millimetre on the pulp's side.

    Under a tighter limit on the force or the jam, it keeps the whole edge in the pulp.
    """
    wary = env.limits["max_force"] < MAX_FORCE or env.limits["jam"] < JAM_DEPTH
    clearance = min(LEAN / 2, env.limits["tear"] / 2) if wary else 0.0005
    headings = towards(env.pose, ALONG, env.fruit.boundary, offset=-clearance, ahead=0.006)
    return steer(env.pose, env.set_point, headings, speed=0.03)
