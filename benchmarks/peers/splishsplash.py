"""Sloshes water in pySPlisHSPlasH's DFSPH, and prints its compression and simulated time a second.

Runs in the peers' own environment: see `make speed`. It keeps one global simulation, so each
setting needs a process.
"""

import json
import os
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

SPACING, COUNTS, NUDGE, SECONDS = 0.005, (12, 12, 11), 0.3, 1.0  # m, particles, m/s and s
BOUNDARIES = {"particles": 0, "volume-map": 2}
_FACES = ("1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4")


def write_scene(folder: Path, step: float, error_percent: float, boundary: str) -> Path:
    corners = [f"v {x} {y} {z}" for x, y, z in product((-0.5, 0.5), repeat=3)]
    faces = [f"f {a} {b} {c}\nf {a} {c} {d}" for a, b, c, d in map(str.split, _FACES)]
    (folder / "box.obj").write_text("\n".join([*corners, *faces, ""]))
    size = SPACING * np.array(COUNTS)
    # Its walls keep particles a whole spacing away, and its blocks leave half of one free.
    tank = size * (1, 1, 3) + SPACING
    scene = {
        "Configuration": {
            "particleRadius": SPACING / 2,
            "simulationMethod": 4,
            "gravitation": [0, 0, -9.81],
            "timeStepSize": step,
            "cflMethod": 0,
            "boundaryHandlingMethod": BOUNDARIES[boundary],
            "DFSPH": {"maxError": error_percent, "maxErrorV": 10 * error_percent},
        },
        "Materials": [
            {
                "id": "Fluid",
                "maxEmitterParticles": 0,
                "viscosityMethod": 1,
                "Standard viscosity": {"viscosity": 4e-5},
            }
        ],
        "RigidBodies": [
            {
                "geometryFile": str(folder / "box.obj"),
                "translation": (tank / 2).tolist(),
                "scale": tank.tolist(),
                "isWall": True,
                "mapInvert": True,
                "mapResolution": [10, 10, 20],
            }
        ],
        "FluidBlocks": [
            {"start": [0, 0, 0], "end": (size + SPACING).tolist(), "initialVelocity": [NUDGE, 0, 0]}
        ],
    }
    (folder / "scene.json").write_text(json.dumps(scene))
    return folder / "scene.json"


def main(folder: Path, step: float, error_percent: float, boundary: str) -> None:
    import pysplishsplash as sph

    base = sph.Exec.SimulatorBase()
    scene = write_scene(folder, step, error_percent, boundary)
    base.init(sceneFile=str(scene), outputDir=str(folder), useGui=False, stopAt=SECONDS)
    base.initSimulation()
    ends, starts, compression = [], [], []

    def after_step() -> None:
        ends.append(time.perf_counter())
        water = sph.Simulation.getCurrent().getFluidModel(0)
        density = np.array(water.getFieldBuffer("density")) / water.getDensity0()
        compression.append((density - 1).clip(min=0).mean())
        starts.append(time.perf_counter())

    base.setTimeStepCB(after_step)
    base.runSimulation()
    print(np.mean(compression), step / np.subtract(ends[1:], starts[:-1]).mean(), flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), float(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
    os._exit(0)  # before the simulation's destructor prints
