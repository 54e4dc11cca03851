"""Writes 0.1.0.tar.xz, whose files every later release must open. It runs on that release alone:

    git archive --prefix=release/ f81070c | tar -x -C /tmp
    PYTHONPATH=../release:../release/examples python -P tests/release/record.py

Beside the files, expected.json has what that release computed with each of them.
"""

import json
import os
import shutil
from contextlib import chdir, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
import numpy as np

import guiderail
from guiderail.agents import AGENTS, agent_class, agents_for
from guiderail.agents.perceptors import Gaussian, Perceptor, ProgramPolicy, train
from guiderail.agents.programs import Program
from guiderail.agents.relations import learn_concepts
from guiderail.arrays import take
from guiderail.bench.isolation import isolated
from guiderail.bench.run import fit, problem_for
from guiderail.cli import main
from guiderail.tasks import TASKS

STEPS = 12
SMALL = {"epochs": 2, "particles": 300, "simulations": 8, "pours": 8}
PROGRAM = """for _ in range(2):
    for goal in ["red", "blue", "green"]:
        execute(goal)
execute("purple")
"""


def command(line):
    with suppress(SystemExit):
        main(line.split())


def answers(policy, task):
    """A policy's actions for the first observations of the expert's first demonstration."""
    options = {**task.env_options, "max_episode_steps": STEPS}
    [shown] = guiderail.demonstrations(task.env_id, 1, **options)
    return [
        policy.predict(take(shown.observations, step), episode_start=step == 0)[0].tolist()
        for step in range(len(shown))
    ]


def coarse(arrays, digits=2):
    """Large layers with few digits, so that they compress."""
    large = {k for k, array in arrays.items() if array.size > 4000 and array.dtype.kind == "f"}
    return arrays | {key: arrays[key].round(digits) for key in large}


def agents():
    """One checkpoint for each class of agent, on the first task that has it."""
    expected, seen = {}, set()
    for task, name in ((t.for_run(0), n) for n in AGENTS for t in TASKS.values()):
        if name not in agents_for(task.name) or (kind := agent_class(name, task.name)) in seen:
            continue
        seen.add(kind)
        settings = kind.default_settings(task.name)
        small = {key: value for key, value in SMALL.items() if hasattr(settings, key)}
        if hidden := getattr(settings, "hidden", None):
            small["hidden"] = 8 if isinstance(hidden, int) else (8, 8)
        with isolated(0):
            agent = kind(problem_for(task, 0), settings.model_copy(update=small))
            fit(agent, task.quick())
            if weights := agent.weights():
                agent.set_weights(coarse(weights))
            agent.save(path := Path(f"checkpoints/{task.name}/{name}.npz"))
            agent = kind.load(path, agent.problem)
            acts = not (hasattr(agent, "watching") or hasattr(agent, "prepare"))
            expected[f"{task.name}/{name}"] = answers(agent, task) if acts else None
        print(path, path.stat().st_size, flush=True)
        for attribute in ("routine", "arranger", *["network"] * (kind.__name__ == "Switching")):
            if (library := getattr(agent, attribute, None)) is not None:
                library.save(f"libraries/{attribute}.npz")
                if attribute == "arranger":
                    library.relations.save("libraries/relations.npz")
    return expected


def libraries():
    task = TASKS["cartpole"]
    envs = gym.make_vec(task.env_id, 4, **task.env_options)
    perceptor = Perceptor(envs, Gaussian(lean=0.05, spin=0.2), history=2)

    def catch(symbols, told):
        return np.clip(8 * symbols[0] + 2 * symbols[1], -1, 1)

    train(perceptor, catch, envs, 1024)
    perceptor.save("libraries/perceptor.npz")

    images = np.zeros((40, 24, 24, 3), np.uint8)
    images[::2, 6:18, 6:18, 0] = images[1::2, 6:18, 6:18, 2] = 220
    concepts = learn_concepts(images, {"colour": ["red", "blue"] * 20}, updates=200)
    concepts = concepts.from_arrays(coarse(concepts.arrays(), 3))
    concepts.save("libraries/concepts.npz")
    assert concepts.describe(images[:2]) == {"colour": ["red", "blue"]}

    Path("libraries/program.txt").write_text(PROGRAM)
    Program.load("libraries/program.txt").save("libraries/program.txt")
    return {"perceptor": answers(ProgramPolicy(perceptor, catch), task)}


def counterexamples():
    expected = {}
    for name, options in (("wipe", {}), ("pour", {"liquid": "glycerin", "particles": 300})):
        task = replace(TASKS[name], env_options=options)
        found = guiderail.falsify(task.expert, task.env_id, episodes=4, **options)
        found.worst.save(f"counterexamples/{name}.json")
        expected[name] = found.worst.replay().rewards.tolist()
    return expected


def datasets():
    os.environ["MINARI_DATASETS_PATH"] = str(Path("datasets").resolve())
    for name, task in TASKS.items():
        short = "--set max_episode_steps=10" if task.liquids or name == "inspect" else ""
        command(f"demos {name} --episodes 1 --set obs_mode=state {short}")
    pixels = "--set obs_mode=pixels --set image_size=[16,16] --set max_episode_steps=10"
    command(f"demos wipe --episodes 2 --set control=joint {pixels} --id guiderail/wipe/pixels-v0")


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name("0.1.0")
    with TemporaryDirectory() as folder, chdir(folder):
        expected = {"libraries": libraries(), "counterexamples": counterexamples()}
        datasets()
        command("bench pendulum --agent sdn --agent my_agent:Neighbours --quick --out results")
        command("bench wipe --agent null-space --quick --out results")
        shutil.copy(find_spec("my_agent").origin, "my_agent.py")
        expected["checkpoints"] = agents()
        Path("expected.json").write_text(json.dumps(expected) + "\n")
        shutil.make_archive(str(archive), "xztar")
