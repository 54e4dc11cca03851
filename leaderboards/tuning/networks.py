"""Fit a neural baseline with some settings changed, and score it on validation seeds.

python leaderboards/tuning/networks.py wipe ppo '{"cost_penalty": 0.3}' '{"history": 8}'

Each trial prints one line of JSON with its whole settings. trials.jsonl collects them.
"""

import json
import time
from dataclasses import replace

import typer

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.run import fit
from guiderail.tasks import task_named
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds


def merged(settings: dict, changes: dict) -> dict:
    nested = {k: settings[k] | v for k, v in changes.items() if isinstance(v, dict)}
    return settings | changes | nested


def main(
    task: str,
    agent: str,
    changes: list[str],
    seed: int = 100,
    episodes: int = 256,
    steps: int = 0,
    particles: int = 0,
) -> None:
    chosen, kind = task_named(task).for_run(seed), agent_class(agent, task)
    if steps:  # a shorter trial than the budget allows
        chosen = replace(chosen, budget=replace(chosen.budget, steps=steps))
    if particles:  # a coarser liquid, which is several times as fast
        chosen = replace(chosen, env_options={"particles": particles})
    defaults = kind.default_settings(task)
    for change in changes:
        settings = type(defaults).model_validate(merged(defaults.model_dump(), json.loads(change)))
        trial = kind(problem_for(chosen, seed), settings)
        started = time.process_time()
        fit(trial, chosen)
        seconds = round(time.process_time() - started)
        seeds = episode_seeds(seed, Stream.VALIDATION, episodes)
        scores = score(trial, chosen.env_id, seeds, threads=1, **chosen.env_options)
        means = {name: round(values.mean().item(), 3) for name, values in scores.items()}
        line = {
            "task": task,
            "agent": agent,
            "seed": seed,
            "episodes": episodes,
            "steps": chosen.budget.steps,
            **({"particles": particles} if particles else {}),
            "seconds": seconds,
            **means,
        }
        print(json.dumps(line | {"settings": settings.model_dump()}), flush=True)


if __name__ == "__main__":
    typer.run(main)
