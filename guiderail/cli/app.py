"""The command line's entry point, and how it fails: one line, and a non-zero exit."""

import sys
from collections.abc import Sequence
from typing import Any

import typer

from guiderail.cli import commands, runs, safety
from guiderail.cli.constraints import constraints
from guiderail.cli.display import messages
from guiderail.stl import FormulaError

app = typer.Typer(
    help="A benchmark suite for structured, safe robot control.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("list")(commands.list_all)
for command in (
    runs.bench,
    commands.report,
    runs.verify,
    commands.explain,
    commands.video,
    commands.demos,
):
    app.command()(command)
for special in (safety.mine, safety.falsify, constraints, commands.reproduce):
    app.command()(special)


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        sys.exit(app(arguments or ["--help"], prog_name="guiderail", standalone_mode=False))
    except typer.TyperException as error:
        _fail(_usage(error), 2)
    except FormulaError as error:  # its lines point at the column
        messages.print(f"guiderail: {error}")
        sys.exit(1)
    except (ValueError, OSError) as error:
        _fail(str(error), 1)


def _usage(error: Any) -> str:
    """Typer's message, with the valid names where it only says that one is unknown."""
    message: str = error.format_message()
    if message.startswith("No such command"):
        return f"{message} Choose from {', '.join(error.ctx.command.commands)}"
    if message.startswith("No such option"):
        options = [name for p in error.ctx.command.get_params(error.ctx) for name in p.opts]
        valid = ", ".join(name for name in options if name.startswith("-"))
        return f"unknown option {error.option_name!r}; choose from {valid}"
    return message


def _fail(message: str, status: int) -> None:
    messages.print(f"guiderail: {' '.join(message.split())}")
    sys.exit(status)
