"""The commands on specifications: mining one, and trying to break one."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
from typer import Option

from guiderail import stl
from guiderail.bench.running.changes import changed_options
from guiderail.bench.running.jobs import Job
from guiderail.bench.video.recording import write_replay
from guiderail.choices import check_choice
from guiderail.cli.options import (
    RUNS,
    AgentName,
    Assignments,
    Changes,
    Runs,
    RunSeed,
    Split,
    TaskName,
    TunedFolder,
)
from guiderail.stl.mining import RISK
from guiderail.stl.tightening import check_risk
from guiderail.tasks.core import falsification
from guiderail.tasks.core.demonstrations import demonstrate
from guiderail.tasks.core.registry import task_named
from guiderail.terminal import messages, output, progress_bars

_MOST_DEMONSTRATIONS = 10_000


def mine(
    task: TaskName,
    episodes: Annotated[
        int | None,
        Option(min=2, max=_MOST_DEMONSTRATIONS, help="Default: five times the budget, up to 500."),
    ] = None,
    template: Annotated[
        str | None, Option(metavar="FORMULA", help="Fill this in, as in 'always(force <= ?limit)'.")
    ] = None,
    signals: Annotated[
        list[str] | None,
        Option("--signal", metavar="NAME", help="Repeat for several. Default: all."),
    ] = None,
    risk: Annotated[
        float | None,
        Option(
            help=f"The chance that a new demonstration fails. Default: {RISK}; 0 for a template."
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Which demonstrations.")] = 0,
) -> None:
    """Print a specification that is mined from the expert's demonstrations alone."""
    chosen = task_named(task).for_run(seed)
    chosen.required("expert", "mining")
    count = episodes or min(5 * chosen.budget.demonstrations, 500) or 100
    if risk is None:
        risk = 0 if template else RISK
    options: dict[str, Any] = {**chosen.env_options, "obs_mode": "state"}  # pictures are not read
    check_risk(risk)
    if template and signals:
        raise ValueError("a template names its own signals: leave out --signal")
    with closing(gym.make(chosen.env_id, **options)) as env:
        env.reset(seed=0)
        dt, known = env.get_wrapper_attr("dt"), env.get_wrapper_attr("signals")()
    for name in stl.parse(template).signals if template else signals or ():
        check_choice("signal", name, known)

    traces, held_out = [], max(count // 2, 10)
    with progress_bars() as bars:
        bar = bars.add_task("demonstrating", total=count + held_out)
        for episode in demonstrate(chosen, count + held_out, seed, None, **options):
            traces.append(episode.signals)
            bars.advance(bar)
    if template:
        formula = stl.tightest(template, traces[:count], dt, risk=risk)
    else:
        formula = stl.mine(traces[:count], dt, names=signals, risk=risk)
    output.print(formula.listing(), soft_wrap=True)
    accepted = np.mean(formula.satisfied(traces[count:], dt))
    messages.print(f"From {count} demonstrations. It accepts {accepted:.1%} of {held_out} others.")


def falsify(
    task: TaskName,
    agent: AgentName,
    episodes: Annotated[int, Option(min=1, help="How many to try.")] = 400,
    formula: Annotated[
        str | None, Option("--formula", metavar="FORMULA", help="Default: the task's own.")
    ] = None,
    split: Split = "standard",
    runs: Runs = RUNS,
    seed: RunSeed = 0,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="For worst.json and worst.mp4. Default: runs/falsify/TASK/NAME."
        ),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace what is there.")] = False,
    settings: Changes = None,
    assignments: Assignments = None,
    tuned: TunedFolder = None,
) -> None:
    """Search starts and hidden parameters for an agent's worst episode; save it, with a video."""
    job = Job(task, agent, seed, runs, changes=changed_options(task_named(task), settings))
    job = job.varied(assignments, tuned)
    out = (out or RUNS / "falsify" / job.path.parent.relative_to(runs)).resolve()
    fitted = job.fitted_agent()
    record, video = out / "worst.json", out / "worst.mp4"
    if (record.exists() or video.exists()) and not overwrite:
        raise ValueError(f"{out} holds an earlier search; pass another --out, or --overwrite")
    if formula is None:
        job.task.required("specification", "a search with no --formula")
    out.mkdir(parents=True, exist_ok=True)
    with progress_bars() as bars:
        bar = bars.add_task("searching", total=1)

        def show(share: float) -> None:
            bars.update(bar, completed=share)

        found = falsification.falsify(
            fitted, job.task, formula, episodes, seed=seed, progress=show, split=split
        )
        found.worst.save(record)
        bars.reset(bar, description="recording")
        write_replay(
            found.worst,
            job.task.for_run(seed),
            video,
            title=agent,
            verdict=_caption(found.verdict),
            progress=show,
        )
    output.print(str(found), soft_wrap=True)
    messages.print(f"Wrote {record} and {video}")


def _caption(verdict: stl.Verdict) -> str:
    if verdict.satisfied:
        return f"specification met, by {verdict.robustness:.2g}"
    return f"specification broken at {verdict.failures[0].time:g} s"
