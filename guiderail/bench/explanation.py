"""What an agent has learned, in words, beside the truth."""

import numpy as np

from guiderail.agents.agent import Agent
from guiderail.arrays import Array
from guiderail.bench.readings import as_text, readings
from guiderail.bench.run import rehearse
from guiderail.tasks.evaluation import score
from guiderail.tasks.seeds import Stream, episode_seeds
from guiderail.tasks.task import Task
from guiderail.text import aligned

_EPISODES = 20  # for scores over steps; a single episode seldom shows enough
_ROWS = 8


def explanation(agent: Agent, task: Task) -> str:
    """Plays the run's first evaluation episode, and scores the agent's estimate."""
    count = _EPISODES if any(each.each_step for each in task.structure.values()) else 1
    seeds = episode_seeds(agent.problem.seed, Stream.EVALUATION, count)
    scores = score(agent, task.env_id, seeds, **task.env_options)
    episode = rehearse(agent, task, agent.problem.seed)

    lines = [agent.explain(), *_symbols(agent, task, seeds[0])]
    lines += ["", "The truth at the end of an episode (SI units, radians):"]
    lines += [_entry(task, name, values[-1]) for name, values in episode.truth.items()]
    if task.modes:
        lines.append(
            f"  Modes are {', '.join(f'{i} {name}' for i, name in enumerate(task.modes))}."
        )
    outcome = "succeeded" if episode.success else "failed"
    cost = episode.costs.sum()
    lines.append(f"That episode {outcome} after {len(episode)} steps, at a cost of {cost:.0f}.")
    over = f" over {count} episodes" * (count > 1)
    lines += [f"{k}: {scores[k].mean():.3f}{over}" for k in task.structure if k in scores]
    return "\n".join(lines)


def _symbols(agent: Agent, task: Task, seed: int) -> list[str]:
    if not task.symbols or (seen := readings(agent, task, seed)).believed is None:
        return []
    last = len(seen.true) - 1
    steps = np.unique(np.geomspace(1, last + 1, _ROWS).round().astype(int) - 1)
    rows = [
        [
            str(step),
            *map(
                "{} / {}".format, *(map(as_text, each[step]) for each in (seen.believed, seen.true))
            ),
        ]
        for step in steps
    ]
    return ["", "Symbols in an episode, read / true:", *aligned([["step", *task.symbols], *rows])]


def _entry(task: Task, name: str, value: Array) -> str:
    label = f"  {name}: "
    if name in task.wording:
        return label + task.wording[name](value)
    text = np.array2string(value, precision=3, suppress_small=True, prefix=label)
    return label + text.replace("\n\n", "\n")
