"""A fitted agent, back in Python."""

from contextlib import suppress
from pathlib import Path

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.checkpoint import read_checkpoint
from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.registry import agent_class, agents_for
from guiderail.bench.running.results import checkpoint_path, read_result
from guiderail.sources import is_outside
from guiderail.tasks.core.registry import stored_task, task_named
from guiderail.tasks.core.task import Task


def load_agent(
    path: Path | str, agent: type[Agent] | str | None = None, task: Task | str | None = None
) -> Agent:
    """From a run's result, or from a checkpoint.

    A file never chooses what code runs. So give your own `agent` as its class or as module:Class,
    and your own `task`, unless it is registered, as itself or as module:NAME.
    """
    path = Path(path)
    checkpoint = checkpoint_path(path) if path.suffix == ".json" else path
    header = read_checkpoint(checkpoint)[0]
    if "agent" not in header:
        raise ValueError(f"{checkpoint} holds no agent; load it with the class that saved it")
    chosen = task_named(task) if isinstance(task, str) else task or stored_task(header["task"])
    beside = checkpoint.with_name(checkpoint.name.replace(".checkpoint.npz", ".json"))
    result = read_result(beside) if beside != checkpoint and beside.exists() else None
    chosen = result.as_run(chosen) if result else chosen
    if agent is None:
        agent = _ours(
            header["agent"], chosen, [result.agent] if result else agents_for(chosen.name)
        )
    kind = agent_class(agent, chosen) if isinstance(agent, str) else agent
    check_remembers(kind)
    return kind.load(checkpoint, problem_for(chosen, result.seed if result else 0))


def check_remembers(kind: type[Agent]) -> None:
    if kind.learns() and not kind.remembers():
        raise ValueError(
            f"{kind.__name__} learns, but its checkpoint keeps nothing: give it `weights` and "
            "`set_weights`"
        )


def _ours(class_name: str, task: Task, names: list[str]) -> type[Agent]:
    for name in names:
        with suppress(ValueError):  # it does not suit the task
            if not is_outside(name) and (kind := agent_class(name, task)).answers_to(class_name):
                return kind
    raise ValueError(
        f"this is of {class_name!r}, and a file may not choose what code runs; if you trust it, "
        "pass it as agent="
    )
