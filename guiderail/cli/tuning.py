"""The command that searches for an agent's settings."""

import json
import math
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from rich.progress import TaskID
from typer import Exit, Option

from guiderail.agents.core.registry import agent_class, check_suits
from guiderail.agents.core.settings import stored_form
from guiderail.bench.running.changes import changed_options
from guiderail.bench.running.variants import assigned
from guiderail.bench.tuning.log import Trial, TrialLog
from guiderail.bench.tuning.trial import TrialJob
from guiderail.cli.options import AgentName, Changes, TaskName, Workers
from guiderail.sources import canonical, is_outside
from guiderail.tasks.core.registry import reference_to, task_named
from guiderail.terminal import messages, output, progress_bars
from guiderail.text import printable

_EPISODES = 100


def tune(
    task: TaskName,
    agent: AgentName,
    trials: Annotated[
        int, Option(min=1, max=100_000, help="Go on until the log has so many.")
    ] = 20,
    minutes: Annotated[
        float | None, Option(min=0, help="Stop sooner, once the log has this processor time.")
    ] = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="Where the log and the settings go.", resolve_path=True)
    ] = Path("tuning"),
    runs: Annotated[int, Option(min=1, max=100, help="Training seeds for each trial.")] = 2,
    episodes: Annotated[
        int | None,
        Option(min=1, max=10_000, help="For each of those. Default: the task's, up to 100."),
    ] = None,
    spread: Annotated[
        float, Option(min=0.01, max=1, help="The share of each range, around the best, to search.")
    ] = 1.0,
    assignments: Annotated[
        list[str] | None,
        Option("--setting", metavar="NAME=VALUE", help="Hold a setting. Repeat for several."),
    ] = None,
    quick: Annotated[
        bool, Option("--quick", help="A tiny budget, to see that it runs; writes to DIR/quick.")
    ] = False,
    count: Workers = 1,
    settings: Changes = None,
) -> None:
    """Search an agent's settings on validation seeds. The same command resumes."""
    if not find_spec("optuna"):
        raise ValueError('tuning needs Optuna: pip install "guiderail[tune]"')
    from guiderail.bench.tuning.search import search

    chosen, agent = task_named(task), canonical(agent) if is_outside(agent) else agent
    check_suits(agent, chosen)
    usual = min((chosen.quick() if quick else chosen).episodes, _EPISODES)
    job = TrialJob(
        task_name=reference_to(chosen),
        agent=agent,
        runs=runs,
        episodes=episodes or usual,
        quick=quick,
        changes=changed_options(chosen, settings),
        settings={},
        bars={},
    )
    log = TrialLog(out / "quick" if quick else out, chosen.name, agent)
    log.path.parent.mkdir(parents=True, exist_ok=True)  # before a trial, not after
    with progress_bars() as bars:
        running, earlier = dict[int, TaskID](), len(log.read())

        def show(index: int, stage: str, share: float) -> None:
            if index not in running:
                running[index] = bars.add_task("", total=1)
            name = f"trial {earlier + index + 1}: {stage}"
            bars.update(running[index], description=name, completed=min(share, 0.999))

        def ended(index: int, trial: Trial) -> None:
            if index in running:
                bars.remove_task(running.pop(index))
            messages.print(f"Trial {earlier + index + 1}: {_summary(trial, chosen.ranks_on)}")

        try:
            best = search(
                job,
                log,
                trials,
                seconds=math.inf if minutes is None else 60 * minutes,
                held=assigned(assignments or ()),
                spread=spread,
                count=count,
                progress=show,
                ended=ended,
            )
        except KeyboardInterrupt:
            messages.print(f"guiderail: Interrupted. The same command goes on from {log.path}")
            raise Exit(130) from None
    if best is None:
        raise ValueError(f"{log.path} has no complete trial with these runs and episodes")
    defaults = stored_form(agent_class(agent, chosen).default_settings(chosen.name))
    output.print(f"The best trial: {_summary(best, chosen.ranks_on)}")
    for name, value in best.settings.items():
        if value != defaults.get(name):
            output.print(printable(f"  {name} = {json.dumps(value)}"), soft_wrap=True)
    messages.print(f"Wrote {log.settings_path}; `guiderail bench --tuned {log.folder}` reads it.")


def _summary(trial: Trial, ranks_on: str) -> str:
    if trial.state == "failed":
        return printable(f"failed with {trial.reason}")
    names = dict.fromkeys((ranks_on, "success", "cost", "return"))
    scores = [f"{k.replace('_', ' ')} {trial.scores[k]:.3g}" for k in names if k in trial.scores]
    return f"{', '.join(['pruned'] * (trial.state == 'pruned') + scores)} ({trial.seconds:.0f} s)"
