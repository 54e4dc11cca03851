"""Work out the error of a task's best constant estimate, which its `Skill` stores.

python leaderboards/fitting/constants.py wipe cut
"""

import typer

from guiderail.envs.core.parameters import SPLITS
from guiderail.tasks.core.guessing import best_constant_error
from guiderail.tasks.core.registry import tasks_named


def main(names: list[str], runs: int = 0, episodes: int = 0) -> None:
    """By default 500 runs of 6 episodes where each run has its own structure, or else 20 of 100."""
    for task in (task for name in names for task in tasks_named(name) if task.skill):
        usual = (500, 6) if task.per_run or task.eval_groups else (20, 100)
        errors = {
            split: best_constant_error(task, split, runs or usual[0], episodes or usual[1])
            for split in SPLITS
        }
        print(f"{task.name}:", ", ".join(f"{k}={v:.4g}" for k, v in errors.items()), flush=True)


if __name__ == "__main__":
    typer.run(main)
