"""Each environment against a short trajectory that was stored from it.

After changing one on purpose, rewrite its reference with UPDATE_REFERENCES=1. Once released, such a
change needs a new version of the id.
"""

import json
import os
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from guiderail.arrays import map_arrays
from guiderail.tasks.core.conformance.subject import Subject, replay
from guiderail.tasks.core.registry import resolve

ENV_IDS = [env_id for env_id in gym.registry if env_id.startswith("guiderail/")]
CASES = [(env_id, {}) for env_id in ENV_IDS]
CASES += [(env_id, {"control": "joint"}) for env_id in ENV_IDS if "Wipe" in env_id]


@pytest.mark.parametrize(("env_id", "options"), CASES, ids=str)
def test_behaviour_matches_the_reference_trajectory(env_id, options):
    name = "-".join([env_id.split("/")[1], *options.values()])
    path = Path(__file__).parent / "references" / f"{name}.json"
    updating = os.environ.get("UPDATE_REFERENCES")
    if updating:
        episode = Subject(resolve(env_id, **options)).episode
        stored = {
            "seed": episode.seed,
            "actions": (episode.actions[:60] * np.int64(1)).round(3).tolist(),
        }
    else:
        stored = json.loads(path.read_text())

    env = gym.make(env_id, **options)
    env.reset(seed=stored["seed"])
    steps = replay(env, stored["actions"])
    some = steps[9::10] or steps
    seen = {
        "observations": np.array([step[0] for step in some], float),
        "rewards": np.array([step[1] for step in steps]),
        "margins": np.array([list(step[4]["margins"].values()) for step in some]),
    }
    if updating:
        stored |= map_arrays(lambda array: array.round(6).tolist(), seen)
        path.write_text(json.dumps(stored) + "\n")
    for key, values in seen.items():
        np.testing.assert_allclose(values, stored[key], atol=1e-4, err_msg=key)
