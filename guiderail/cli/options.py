"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RUNS = Path("runs")

TaskName = Annotated[
    str, Argument(metavar="TASK", help="From `guiderail list`, or your module:NAME.")
]
AgentName = Annotated[
    str, Option("--agent", metavar="NAME", help="From `guiderail list`, or your module:Class.")
]
# Paths are resolved before an agent's code runs, which may change the current folder.
Runs = Annotated[
    Path,
    Option(metavar="DIR", help="Where `bench` left the agent's checkpoint.", resolve_path=True),
]
RunSeed = Annotated[int, Option(min=0, help="Which run.")]
Split = Annotated[str, Option(help="standard or shifted.")]
OwnTasks = Annotated[
    list[str] | None,
    Option("--task", metavar="module:NAME", help="Needed for a task that is not ours."),
]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="An option of the environment, such as sensors.force.noise=0.5. Repeat for several.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--setting",
        metavar="NAME=VALUE",
        help="A setting of the agent, such as learning_rate=0.001. Repeat for several.",
    ),
]
TunedFolder = Annotated[
    Path | None, Option("--tuned", metavar="DIR", help="Take the settings that `tune` left here.")
]
Workers = Annotated[
    int, Option("--workers", min=1, max=1024, help="Runs at once, on one thread each.")
]
