"""The commands that run agents for a result: `bench` and `verify`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from rich.progress import TaskID
from typer import Argument, Exit, Option

from guiderail.agents import agents_for
from guiderail.agents.outside import canonical, is_outside, outside_class
from guiderail.agents.settings import stored_form
from guiderail.bench import report, verification, workers
from guiderail.bench.campaign import Ledger, collect
from guiderail.bench.cluster import on_cluster
from guiderail.bench.jobs import Finished, Job
from guiderail.bench.leaderboard import boards
from guiderail.bench.results import read_result
from guiderail.bench.tables import Table, for_terminal, printable
from guiderail.choices import check_choice
from guiderail.cli.display import messages, output, progress_bars
from guiderail.cli.options import RUNS
from guiderail.tasks import TASKS

_LISTED = 20  # runs that did not finish, by name


def bench(
    tasks: Annotated[
        list[str], Argument(metavar="TASK...", help="Tasks from `guiderail list`, or all.")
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
    count: Annotated[
        int, Option("--workers", min=1, max=1024, help="Runs at once, on one thread each.")
    ] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
) -> None:
    """Fit and score agents, store their results, and print the leaderboard."""
    if scheduler and count > 1:
        raise ValueError("a cluster has its own workers: pass --scheduler or --workers, not both")
    rows = _rows(tasks, agents or [])
    # Every row's first seed comes before any row's second.
    jobs = [Job(task, agent, seed, out, quick) for seed in range(seeds) for task, agent in rows]
    pending = [job for job in jobs if overwrite or not job.is_done()]
    if len(pending) < len(jobs):
        messages.print(f"Kept {len(jobs) - len(pending)} stored run(s); --overwrite reruns them.")
    out.mkdir(parents=True, exist_ok=True)  # before an hour of training, not after
    ledger = _carry_out(pending, count, scheduler, overwrite) if pending else Ledger()

    lost = {*ledger.failed, *ledger.missing(pending)}
    if stored := {job.path: read_result(job.path) for job in jobs if job not in lost}:
        output.print(report.terminal(boards(stored)))
    if lost:
        _summarise(ledger, pending)
        raise Exit(130 if ledger.interrupted else 1)


def _rows(tasks: Sequence[str], agents: Sequence[str]) -> list[tuple[str, str]]:
    """Each of our agents runs on those of the tasks that it has, and a user's on all of them."""
    if "all" in [check_choice("task", task, [*TASKS, "all"]) for task in tasks]:
        tasks = list(TASKS)
    ours = {agent: None for task in tasks for agent in agents_for(task)}
    named = [canonical(a) if is_outside(a) else check_choice("agent", a, ours) for a in agents]
    rows = [
        (task, agent)
        for task in tasks
        for agent in named or ours
        if is_outside(agent) or agent in agents_for(task)
    ]
    for task, agent in rows:
        if is_outside(agent):  # so that a mistake stops it before any run
            stored_form(outside_class(agent).default_settings(task))
    return list(dict.fromkeys(rows))


def _carry_out(jobs: list[Job], count: int, scheduler: str | None, overwrite: bool) -> Ledger:
    with progress_bars() as bars:
        overall, running = bars.add_task("runs", total=len(jobs)), dict[Job, TaskID]()

        def show(job: Job, stage: str, share: float) -> None:
            if job not in running:
                running[job] = bars.add_task("", total=1)
            bars.update(running[job], description=f"{job}: {stage}", completed=min(share, 0.999))

        def ended(job: Job, outcome: Finished | workers.Failure) -> None:
            if job in running:
                bars.remove_task(running.pop(job))
            bars.advance(overall)
            if isinstance(outcome, Finished):
                messages.print(f"Wrote {job.path} {outcome.remark}".rstrip())
            else:
                messages.print(f"{job} failed:\n{outcome.details or outcome.reason}")

        if scheduler:
            messages.print(f"Sending {len(jobs)} run(s) to {scheduler}; they wait for its workers.")
            outcomes = on_cluster(jobs, scheduler)
        elif count > 1:
            outcomes = workers.in_processes(jobs, show, count)
        else:
            outcomes = workers.in_this_process(jobs, show)
        return collect(outcomes, overwrite=overwrite, ended=ended)


def _summarise(ledger: Ledger, jobs: list[Job]) -> None:
    missing = ledger.missing(jobs)
    lines = [f"  {job}: {printable(failure.reason)}" for job, failure in ledger.failed.items()]
    lines += [f"  {job}: not finished" for job in missing[:_LISTED]]
    lines += [f"  and {len(missing) - _LISTED} more"] * (len(missing) > _LISTED)
    cause = "Interrupted. " * ledger.interrupted
    lost = len(ledger.failed) + len(missing)
    messages.print(
        f"guiderail: {cause}{lost} of {len(jobs)} run(s) did not finish:", *lines, sep="\n"
    )
    messages.print("The same command, without --overwrite, runs only what is missing.")


def verify(
    path: Annotated[Path, Argument(metavar="RESULT", help="A seed-<n>.json.")],
    agent: Annotated[
        str | None, Option(metavar="module:Class", help="Needed for an agent that is not ours.")
    ] = None,
) -> None:
    """Rerun a result from its recorded settings, and report the difference. It writes nothing."""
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
    title = printable(f"{stored.task}, {stored.agent}, seed {stored.seed}")
    output.print(for_terminal(Table(title, header, rows)), "")
    for line in [*found.claims, *found.circumstances]:
        output.print(printable(line), soft_wrap=True)
    output.print("It is reproduced." if found.passed else "It is NOT reproduced.")
    raise Exit(int(not found.passed))
