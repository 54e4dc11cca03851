"""The command line's entry point, and how it fails: one line, and a non-zero exit."""

import sys
from collections import Counter
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any, cast

import typer
from typer.core import TyperCommand

from guiderail import sources
from guiderail.agents.core.registry import COMMANDS
from guiderail.cli import commands, runs, safety, tuning
from guiderail.stl import FormulaError
from guiderail.tasks.core.registry import temporary_registrations
from guiderail.terminal import messages, spell_out_missing_symbols


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An option that takes one value would otherwise drop all but the last in silence."""
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                ctx.fail(f"{ctx.info_name} takes one {option.opts[0]}, and got {count}")
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="A benchmark suite for structured, safe robot control.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("list", cls=_Command)(commands.list_all)
for command in (
    runs.bench,
    tuning.tune,
    commands.report,
    runs.verify,
    commands.explain,
    commands.video,
    commands.demos,
    safety.mine,
    safety.falsify,
    *(resolve_name(f"guiderail.agents.{name}") for name in COMMANDS),
    commands.reproduce,
):
    app.command(cls=_Command)(cast(Any, command))


@temporary_registrations()
def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    spell_out_missing_symbols()
    try:
        sys.exit(app(arguments or ["--help"], prog_name="guiderail", standalone_mode=False))
    except typer.TyperException as error:
        _fail(_usage(error), 2)
    except FormulaError as error:  # its lines point at the column
        messages.print(f"guiderail: {error}")
        sys.exit(1)
    except (ValueError, OSError) as error:
        _fail(str(error), 1)
    finally:
        sources.unpin()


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
