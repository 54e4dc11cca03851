"""The commands that run agents for a result: `bench` and `verify`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Annotated

from rich.progress import TaskID
from typer import Argument, Exit, Option

from guiderail.agents.core.registry import AGENTS, agents_for, check_suits
from guiderail.bench.reporting import report
from guiderail.bench.reporting.leaderboard import boards
from guiderail.bench.reporting.tables import Table, for_terminal
from guiderail.bench.running import verification, workers
from guiderail.bench.running.changes import changed_options
from guiderail.bench.running.cluster import on_cluster
from guiderail.bench.running.jobs import Finished, Job
from guiderail.bench.running.results import read_result
from guiderail.bench.running.sweep import RunStatus, collect
from guiderail.choices import check_choice
from guiderail.cli.options import RUNS, Assignments, Changes, OwnTasks, TunedFolder, Workers
from guiderail.sources import canonical, is_outside
from guiderail.tasks.core.registry import reference_to, task_files, task_named, tasks_named
from guiderail.tasks.core.task import Task
from guiderail.terminal import messages, output, progress_bars
from guiderail.text import printable

_LISTED = 20  # runs that did not finish, by name


def bench(
    tasks: Annotated[
        list[str],
        Argument(
            metavar="TASK...",
            help="From `guiderail list`, your module:NAME, or basic, hard or all.",
        ),
    ],
    agents: Annotated[
        list[str] | None,
        Option(
            "--agent",
            metavar="NAME",
            help="One of ours, or your module:Class. Repeat for several. Default: all of ours.",
        ),
    ] = None,
    seeds: Annotated[int, Option(min=1, max=1000, help="Runs per agent; a full row has 5.")] = 1,
    out: Annotated[Path, Option(metavar="DIR", help="Where results go.")] = RUNS,
    quick: Annotated[bool, Option("--quick", help="A tiny budget, to see that it runs.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Rerun what is stored.")] = False,
    count: Workers = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    settings: Changes = None,
    assignments: Assignments = None,
    tuned: TunedFolder = None,
    log: Annotated[
        Path | None, Option(metavar="DIR", help="Write TensorBoard files here.", resolve_path=True)
    ] = None,
) -> None:
    """Fit and score agents, store their results, and print the leaderboard."""
    if scheduler and count > 1:
        raise ValueError("a cluster has its own workers: pass --scheduler or --workers, not both")
    if log and not find_spec("tensorboard"):
        raise ValueError('--log needs TensorBoard: pip install "guiderail[log]"')
    rows = [
        Job(task, agent, 0, out, quick, changes, log=log)
        for task, agent, changes in _rows(tasks, agents or [], settings)
    ]
    rows = [job.varied(assignments, tuned) for job in rows]
    # Every row's first seed comes before any row's second.
    jobs = [replace(row, seed=seed) for seed in range(seeds) for row in rows]
    pending = [job for job in jobs if overwrite or not job.is_done()]
    if len(pending) < len(jobs):
        messages.print(f"Kept {len(jobs) - len(pending)} stored run(s); --overwrite reruns them.")
    for folder in filter(None, (out, log)):
        folder.mkdir(parents=True, exist_ok=True)  # before an hour of training, not after
    status = _carry_out(pending, count, scheduler, overwrite) if pending else RunStatus()

    lost = {*status.failed, *status.missing(pending)}
    if stored := {job.path: read_result(job.path) for job in jobs if job not in lost}:
        output.print(report.terminal(boards(stored)))
    if lost:
        _summarise(status, pending)
        raise Exit(130 if status.interrupted else 1)


def _rows(
    names: Sequence[str], agents: Sequence[str], settings: list[str] | None
) -> list[tuple[str, str, str]]:
    """Each of our agents runs on those of the tasks that it suits, and a user's on all of them.

    A mistake stops it here, before any run.
    """
    groups = {name: tasks_named(name) for name in sorted(names, key=is_outside)}
    tasks = [task for name in names for task in groups[name]]
    changes = {task.name: _changes(task, settings) for task in tasks}
    ours = {agent: None for task in tasks for agent in agents_for(task.name)}
    named = [canonical(a) if is_outside(a) else check_choice("agent", a, ours) for a in agents]
    rows, objections = [], list[tuple[str, ValueError]]()
    for task, agent in product(tasks, named or ours):
        if not named and (reason := AGENTS[agent].omitted.get(task.name)):
            objections.append((agent, ValueError(f"{agent} on {task.name}, as {reason}")))
        elif is_outside(agent) or agent in agents_for(task.name):
            try:
                check_suits(agent, task.with_options(**json.loads(changes[task.name])))
                rows.append((reference_to(task), agent, changes[task.name]))
            except ValueError as error:
                if is_outside(agent):
                    raise
                objections.append((agent, error))
    for agent, objection in objections:
        if named and all(agent != other for _, other, _ in rows):
            raise objection
    for _, objection in objections:
        messages.print(f"Left out: {objection}")
    return list(dict.fromkeys(rows))


def _changes(task: Task, settings: list[str] | None) -> str:
    try:
        return changed_options(task, settings)
    except ValueError as error:
        raise ValueError(f"on {task.name}, {error}") from None


def _carry_out(jobs: list[Job], count: int, scheduler: str | None, overwrite: bool) -> RunStatus:
    with progress_bars() as bars:
        overall, running = bars.add_task("runs", total=len(jobs)), dict[Job, TaskID]()

        def show(index: int, stage: str, share: float) -> None:
            if (job := jobs[index]) not in running:
                running[job] = bars.add_task("", total=1)
            bars.update(running[job], description=f"{job}: {stage}", completed=min(share, 0.999))

        def ended(job: Job, outcome: Finished | workers.RunFailure) -> None:
            if job in running:
                bars.remove_task(running.pop(job))
            bars.advance(overall)
            if isinstance(outcome, Finished):
                messages.print(f"Wrote {job.path} {outcome.remark}".rstrip())
            else:
                messages.print(f"{job} failed:\n{outcome.details or outcome.reason}")

        works = [job.compute for job in jobs]
        if scheduler:
            messages.print(f"Sending {len(jobs)} run(s) to {scheduler}; they wait for its workers.")
            names = {job.task_name for job in jobs}
            scenes = [path for name in names for path in task_files(task_named(name))]
            outcomes = on_cluster(works, scheduler, scenes)
        elif count > 1:
            outcomes = workers.in_processes(works, show, count)
        else:
            outcomes = workers.in_this_process(works, show)
        return collect(jobs, outcomes, overwrite=overwrite, ended=ended)


def _summarise(status: RunStatus, jobs: list[Job]) -> None:
    missing = status.missing(jobs)
    lines = [f"  {job}: {printable(failure.reason)}" for job, failure in status.failed.items()]
    lines += [f"  {job}: not finished" for job in missing[:_LISTED]]
    lines += [f"  and {len(missing) - _LISTED} more"] * (len(missing) > _LISTED)
    cause = "Interrupted. " * status.interrupted
    lost = len(status.failed) + len(missing)
    messages.print(
        f"guiderail: {cause}{lost} of {len(jobs)} run(s) did not finish:", *lines, sep="\n"
    )
    messages.print("The same command, without --overwrite, runs only what is missing.")


def verify(
    path: Annotated[Path, Argument(metavar="RESULT", help="A seed-<n>.json.")],
    agent: Annotated[
        str | None, Option(metavar="module:Class", help="Needed for an agent that is not ours.")
    ] = None,
    tasks: OwnTasks = None,
) -> None:
    """Rerun a result from its recorded settings, and report the difference. It writes nothing."""
    for name in tasks or ():
        task_named(name)
    stored = read_result(path)
    with progress_bars() as bars:
        bar = bars.add_task("", total=1)
        found = verification.verify(
            stored,
            agent,
            lambda stage, share: bars.update(bar, description=stage, completed=min(share, 0.999)),
        )
    rows = [
        [
            *map(printable, c[:2]),
            *(f"{v:z.4g}" for v in (c.stored, c.rerun, c.rerun - c.stored)),
            f"{c.differing} of {c.episodes}",
        ]
        for c in found.comparisons
    ]
    header = ["split", "score", "stored", "rerun", "change", "episodes differ"]
    title = printable(f"{stored.task}, {stored.entrant}, seed {stored.seed}")
    output.print(for_terminal(Table(title, header, rows)), "")
    for line in [*found.claims, *found.circumstances]:
        output.print(printable(line), soft_wrap=True)
    output.print("It is reproduced." if found.passed else "It is NOT reproduced.")
    raise Exit(int(not found.passed))
