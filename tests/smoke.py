"""Uses each part of an installed Guiderail once, in the current folder. `make smoke` runs it."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
import numpy as np

import guiderail
from guiderail.agents.constraints import find_phases


def command(line):
    done = subprocess.run([sys.executable, "-m", "guiderail", *line.split()], capture_output=True)
    assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"
    print("ok:", line)
    return done.stdout.decode()


assert "site-packages" in guiderail.__file__
os.environ["MINARI_DATASETS_PATH"] = str(Path("datasets").resolve())
for env_id in [each for each in gym.registry if each.startswith("guiderail/")]:
    scores = guiderail.evaluate(guiderail.expert(gym.make(env_id)), env_id, 1)
    assert scores["success"].all(), env_id
    assert gym.make_vec(env_id, 2, obs_mode="pixels").reset(seed=0)
    print("ok:", env_id)

velocities = np.random.default_rng(0).normal(size=(400, 3))
velocities[200:, 2] = 0
assert [phase.constraint.rank for phase in find_phases(velocities)] == [0, 1]
np.savetxt("motion.csv", velocities[200:].cumsum(axis=0), delimiter=",")
assert "plane" in command("constraints motion.csv --plot motion.png")

command("bench wipe cut --agent null-space --agent edge-follower --quick --workers 2")
command("video cut --agent edge-follower --out cut.mp4")  # which reads the checkpoint back
assert "It is reproduced" in command("verify runs/wipe/null-space/seed-0.json")
command("video wipe --agent null-space --out wipe.gif --width 160")
command("falsify pendulum --agent expert --episodes 64")
command("mine pendulum --episodes 20")
command("demos pendulum --episodes 2")
command("reproduce liquids --quick")
if find_spec("torch"):
    command("bench pendulum --agent sdn --agent ppo --agent sac --agent ppo-shielded --quick")
    command("explain pendulum --agent sdn")
    command("bench inspect go-to-pose --agent program --agent perceptor --quick")
command("report runs --html site --no-clips")
