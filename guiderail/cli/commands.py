"""The commands. Each reads its arguments, calls the library, and prints."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Annotated

from rich import box
from rich.table import Table
from typer import Argument, Option

from guiderail.agents.core.registry import AGENTS
from guiderail.bench.reporting import report as reports
from guiderail.bench.reporting.explanation import EPISODES, explanation, explanation_plot, has_plot
from guiderail.bench.reporting.leaderboard import boards
from guiderail.bench.reporting.tables import for_terminal
from guiderail.bench.running.changes import changed_options, options_set
from guiderail.bench.running.jobs import Job
from guiderail.bench.running.results import read_results
from guiderail.bench.video.recording import write_video
from guiderail.choices import check_choice
from guiderail.cli.options import (
    RUNS,
    AgentName,
    Assignments,
    Changes,
    OwnTasks,
    Runs,
    RunSeed,
    Split,
    TaskName,
    TunedFolder,
)
from guiderail.experiments import EXPERIMENTS
from guiderail.files import replacing
from guiderail.plotting import check_picture, save_figure
from guiderail.tasks.core.demonstrator import QUALITIES
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.registry import TASKS, task_named
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.terminal import messages, output, progress_bars

_MOST_PANELS = 12


def list_all() -> None:
    """List the tasks and the agents."""
    tasks = Table("task", "environment", "what is asked", box=box.SIMPLE_HEAD, pad_edge=False)
    for task in TASKS.values():
        tasks.add_row(task.name, task.env_id, task.summary)
    agents = Table("agent", "tasks", "what it does", box=box.SIMPLE_HEAD, pad_edge=False)
    for name, entry in AGENTS.items():
        agents.add_row(name, ", ".join(_in_short(entry.tasks)), entry.summary)
    output.print(tasks, agents)


def _in_short(tasks: tuple[str, ...] | None) -> Sequence[str]:
    return ["all"] if tasks is None or set(tasks) == set(TASKS) else tasks


def report(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Folders of results.")],
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Also write it here.")] = None,
    html: Annotated[Path | None, Option(metavar="DIR", help="Also write a site here.")] = None,
    clips: Annotated[bool, Option(help="Record a video of each row for the site.")] = True,
    tasks: OwnTasks = None,
) -> None:
    """Print the leaderboard of stored results."""
    for name in tasks or ():
        task_named(name)
    ranked = boards(read_results(folders))
    output.print(reports.terminal(ranked))
    if markdown:
        with replacing(markdown) as draft:
            draft.write_text(reports.markdown(ranked), encoding="utf-8")
        messages.print(f"Wrote {markdown}")
    if html:
        from guiderail.bench.reporting.site import write_site  # Matplotlib is slow to import

        with progress_bars() as bars:
            bar = bars.add_task("writing the site", total=1)
            index = write_site(ranked, html, clips, lambda share: bars.update(bar, completed=share))
        messages.print(f"Wrote {index}")


def explain(
    task: TaskName,
    agent: AgentName,
    runs: Runs = RUNS,
    seed: RunSeed = 0,
    plot: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Where the plot goes. Default: beside the checkpoint.",
            resolve_path=True,
        ),
    ] = None,
    settings: Changes = None,
    assignments: Assignments = None,
    tuned: TunedFolder = None,
) -> None:
    """Print what an agent has learned beside the truth, and plot it if either has a plot."""
    job = Job(task, agent, seed, runs, changes=changed_options(task_named(task), settings))
    job = job.varied(assignments, tuned)
    drawn = has_plot(job.task, job.kind)
    if plot and not drawn:
        raise ValueError(f"--plot needs a plot, and neither {job.task.name} nor {agent} has one")
    plot = check_picture(plot or job.path.with_suffix(".png"))
    seeds = episode_seeds(seed, Stream.EVALUATION, EPISODES)
    context = PlotContext(job.fitted_agent(), job.task.for_run(seed), agent, seeds)
    output.print(explanation(context), soft_wrap=True)
    if drawn:
        save_figure(explanation_plot(context), plot)
        messages.print(f"Wrote {plot}")


def video(
    task: TaskName,
    agents: Annotated[
        list[str],
        Option(
            "--agent",
            metavar="NAME",
            help="One of ours, or your module:Class. Repeat to show several side by side.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Ends in .mp4 or .gif.", resolve_path=True)],
    runs: Runs = RUNS,
    seed: RunSeed = 0,
    split: Split = "standard",
    episodes: Annotated[int, Option(min=1, max=100, help="The run's first so many.")] = 1,
    width: Annotated[int, Option(min=160, max=640, help="Pixels for each agent.")] = 640,
    settings: Changes = None,
    assignments: Assignments = None,
    tuned: TunedFolder = None,
) -> None:
    """Record an agent's evaluation episodes, with its signals and any broken limit drawn on."""
    if len(agents) > _MOST_PANELS:
        raise ValueError(f"a video has room for {_MOST_PANELS} agents, not {len(agents)}")
    changes = changed_options(task_named(task), settings)
    jobs = [
        Job(task, agent, seed, runs, changes=changes).varied(assignments, tuned) for agent in agents
    ]
    fitted = {job.agent: job.fitted_agent() for job in jobs}
    seeds = episode_seeds(seed, Stream.EVALUATION, episodes)
    with progress_bars() as bars:
        bar = bars.add_task("recording", total=episodes)
        write_video(
            fitted,
            jobs[0].task.for_run(seed),
            seeds,
            out,
            split=split,
            width=width,
            progress=lambda done: bars.update(bar, completed=done),
        )
    messages.print(f"Wrote {out}")


def demos(
    task: TaskName,
    episodes: Annotated[int, Option(min=1, help="How many.")] = 100,
    dataset: Annotated[
        str | None, Option("--id", help="The dataset's id. Default: guiderail/TASK/QUALITY-v0.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Which demonstrations.")] = 0,
    quality: Annotated[
        str | None, Option(help="expert, noisy or mixed. Default: what the task gives its agents.")
    ] = None,
    settings: Changes = None,
) -> None:
    """Write scripted demonstrations as a Minari dataset, under MINARI_DATASETS_PATH."""
    from guiderail.bench.running.datasets import write_dataset  # Minari is slow to import

    chosen = task_named(task)
    chosen = replace(chosen, quality=check_choice("quality", quality or chosen.quality, QUALITIES))
    dataset = dataset or f"guiderail/{chosen.name}/{chosen.quality}-v0"
    options = options_set(chosen, settings or ())
    with progress_bars() as bars:
        bar = bars.add_task("demonstrating", total=episodes)
        folder = write_dataset(
            chosen, dataset, episodes, options, seed=seed, on_episode=lambda: bars.advance(bar)
        )
    output.print(f"Wrote {episodes} episodes to {folder}", soft_wrap=True)
    output.print(f'Load them with minari.load_dataset("{dataset}")', soft_wrap=True)


def reproduce(
    experiment: Annotated[str, Argument(metavar="NAME", help=", ".join(EXPERIMENTS))],
    out: Annotated[Path, Option(metavar="DIR", help="Where NAME.png goes.")] = RUNS / "reproduce",
    quick: Annotated[bool, Option("--quick", help="A few trials, to see that it runs.")] = False,
) -> None:
    """Rerun a published experiment: print its tables, and draw its figure."""
    module = import_module(EXPERIMENTS[check_choice("experiment", experiment, EXPERIMENTS)])
    out.mkdir(parents=True, exist_ok=True)
    with progress_bars() as bars:
        bar = bars.add_task(experiment, total=1)
        tables, figure = module.reproduce(quick, lambda share: bars.update(bar, completed=share))
    for table in tables:
        output.print(for_terminal(table), "")
    path = out / f"{experiment}{'-quick' * quick}.png"
    save_figure(figure, path)
    messages.print(f"Wrote {path}")
