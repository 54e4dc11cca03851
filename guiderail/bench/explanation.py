"""What an agent has learned, in words, beside the truth."""

import numpy as np

from guiderail.agents.agent import Agent
from guiderail.arrays import Array
from guiderail.bench.run import rehearse
from guiderail.tasks.evaluation import score
from guiderail.tasks.seeds import Stream, episode_seeds
from guiderail.tasks.task import Task

_EPISODES = 100  # for scores over steps; a single episode seldom enters every mode


def explanation(agent: Agent, task: Task) -> str:
    """Plays the run's first evaluation episode, and scores the agent's estimate."""
    count = _EPISODES if any(each.each_step for each in task.structure.values()) else 1
    seeds = episode_seeds(agent.problem.seed, Stream.EVALUATION, count)
    scores = score(agent, task.env_id, seeds, **task.env_options)
    episode = rehearse(agent, task)

    lines = [agent.explain(), "", "The truth at the end of an episode (SI units, radians):"]
    lines += [_entry(name, values[-1]) for name, values in episode.truth.items()]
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


def _entry(name: str, value: Array) -> str:
    label = f"  {name}: "
    text = np.array2string(value, precision=3, suppress_small=True, prefix=label)
    return label + text.replace("\n\n", "\n")
