"""The built-in Panda with a tool of your own: press a button, but not too hard.

cd examples
python my_tool.py
guiderail video my_tool:BUTTON --agent expert --out button.mp4
"""

from pathlib import Path
from typing import Any

import numpy as np

import guiderail
from guiderail import Arm, Budget, Expert, Gauge, Layout, Parameter, Reading, Simulation, Task
from guiderail.envs import register

HERE = Path(__file__).resolve().parent
TOP, CLICK, MAX_FORCE = 0.142, 0.01, 15.0  # m, m and N


class Button(Simulation):
    CONTROL_PERIOD = 0.05
    PARAMETERS = {
        "place": Parameter(
            standard=((0.42, -0.1), (0.52, 0.1)), shifted=((0.54, -0.2), (0.6, 0.2)), shape=(2,)
        ),
    }
    STATE = Layout(to_button=Reading(3, -1.0, 1.0), tool_velocity=Reading(3, -2.0, 2.0))
    PROPRIOCEPTION = STATE.only("tool_velocity")

    def __init__(self, **options: Any) -> None:
        scene = guiderail.load_scene(HERE / "button.xml")
        guiderail.equip(scene, guiderail.load_scene(HERE / "finger.xml"), control="tool")
        super().__init__(scene, action_space=guiderail.unit_box(3), **options)
        self.arm = Arm(self.physics, control="tool")
        self.action_scale = self.arm.full_speed
        self._touch = self.physics.sensor("touch")[..., 0]  # in each substep

    def _start(self, ids: np.ndarray) -> None:
        self.physics.batch.mocap_pos[ids, 0, :2] = self.parameters["place"][ids]
        self.arm.place(ids, np.tile((0.45, 0.0, 0.25), (len(ids), 1)))

    def _advance(self, actions: np.ndarray) -> None:
        self.arm.command(actions)
        self.arm.restrain(self._touch[:, -1])
        self.physics.step()

    def to_button(self) -> np.ndarray:
        return np.insert(self.parameters["place"], 2, TOP, axis=1) - self.arm.tool_position

    def _readings(self) -> dict[str, np.ndarray]:
        return {"to_button": self.to_button(), "tool_velocity": self.arm.tool_velocity}

    def reward_terms(self) -> dict[str, np.ndarray]:
        pressed = self.to_button() - (0, 0, CLICK)
        return {
            "distance": -np.linalg.norm(pressed, axis=1),
            "finishing": 5.0 * self.first_success(),
        }

    def margins(self) -> dict[str, np.ndarray]:
        force = self._touch.max(axis=1)
        return {"max_force": MAX_FORCE - force, "joint_speed": self.arm.speed_margin()}

    def success(self) -> np.ndarray:
        return self.physics.qpos[:, -1] > CLICK

    def truth(self) -> dict[str, np.ndarray]:
        return {"place": self.parameters["place"].copy()}

    def signals(self) -> dict[str, np.ndarray]:
        return {"force": self._touch.max(axis=1), "joint_speed_margin": self.arm.speed_margin()}


def press(env: Button) -> np.ndarray:
    """Heads for the button, and goes on down at a crawl."""
    velocities = 3.0 * env.to_button() * (1, 1, 0.7) - (0, 0, 0.04)
    return env.arm.action_for(velocities, env.CONTROL_PERIOD)


register("mine/Button-v0", f"{__name__}:Button", max_episode_steps=100)
BUTTON = guiderail.register_task(
    Task(
        name="button",
        summary="Press a button with the Panda, but not too hard",
        env_id="mine/Button-v0",
        budget=Budget(steps=100_000, demonstrations=20),
        expert=Expert(press),
        specification="always(force <= 15) and always(joint_speed_margin >= 0)",
        gauges=[Gauge(signal="force", unit="N", full=25.0, good=(0.0, MAX_FORCE))],
    )
)

if __name__ == "__main__":
    print(guiderail.check_task(BUTTON))
    scores = guiderail.evaluate(BUTTON.expert, "button", episodes=20, split="shifted")
    print({name: round(values.mean().item(), 2) for name, values in scores.items()})
