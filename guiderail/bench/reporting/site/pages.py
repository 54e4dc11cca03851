"""The site's pages: one for each board, and an index."""

import re
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from guiderail.bench.reporting import report
from guiderail.bench.reporting.aggregates import Standing, standings
from guiderail.bench.reporting.leaderboard import Board
from guiderail.bench.reporting.site import plots
from guiderail.bench.reporting.site.clips import Clip, record_clip
from guiderail.bench.reporting.tables import Table
from guiderail.bench.running.workers import in_parallel
from guiderail.files import replacing
from guiderail.plotting import save_figure
from guiderail.tasks.core.registry import TASKS, reference_to
from guiderail.tasks.core.skill import SKILL

_MARK = '<meta name="generator" content="guiderail">'


def write_site(
    boards: list[Board],
    folder: Path,
    clips: bool = True,
    progress: Callable[[float], None] = lambda _: None,
) -> Path:
    """Into a folder that is new, empty, or an earlier site of ours. Returns the index."""
    index = folder / "index.html"
    ours = index.is_file() and _MARK in index.read_text("utf-8", "replace")
    if folder.exists() and not ours and (folder.is_file() or any(folder.iterdir())):
        raise ValueError(
            f"{folder} holds something other than a Guiderail site; choose a new folder"
        )
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages = list(map(_page, boards, _slugs(boards), [boards] * len(boards)))

    def write(name: str, template: str, **values: Any) -> None:
        text = templates.get_template(template).render(pages=pages, note=report.NOTE, **values)
        with replacing(folder / name) as draft:
            draft.write_text(text, encoding="utf-8")

    # The index marks the folder as ours, so it goes first.
    across = [(report.across_table(each), _duels(each)) for each in standings(boards)]
    write(index.name, "index.html", across=across, title=report.ACROSS, terms=report.ACROSS_TERMS)
    wanted = [
        Clip(
            min(row.runs, key=lambda run: (not run.episode, run.seed)),
            folder / f"{page['slug']}-{number}.mp4",
            reference_to(TASKS[board.task]) if board.task in TASKS else None,
        )
        for board, page in zip(boards, pages, strict=True)
        for number, row in enumerate(board.rows)
    ]
    excuses = in_parallel(record_clip, wanted, progress) if clips else ["No video."] * len(wanted)
    recorded = iter(zip(wanted, excuses, strict=True))
    for board, page in zip(boards, pages, strict=True):
        drawn = {}
        for name, figure in plots.of(board).items():
            drawn[name] = f"{page['slug']}-{name.split()[0].lower()}.svg"
            save_figure(figure, folder / drawn[name])
        agents = [(report.name_of(row), *next(recorded)) for row in board.rows]
        write(f"{page['slug']}.html", "task.html", page=page, plots=drawn, agents=agents)
    return index


def _slugs(boards: list[Board]) -> list[str]:
    """File names that are safe and differ, whatever a result calls its task."""
    slugs = ["index"]
    for board in boards:
        slug = re.sub("[^a-z-]", "", board.task)[:40] or "task"
        slugs.append(f"{slug}_{len(slugs)}" if slug in slugs else slug)
    return slugs[1:]


def _page(board: Board, slug: str, boards: list[Board]) -> dict[str, Any]:
    return {
        "slug": slug,
        "task": board.task,
        "heading": report.heading(board),
        "summary": TASKS[board.task].summary + "." if board.task in TASKS else "",
        "terms": report.terms(board, boards),
        "tables": list(report.tables(board)),
        "leaders": _leaders(board),
    }


def _leaders(board: Board) -> list[tuple[str, str]]:
    """Those without true state that show the highest of what it ranks on, each with that figure."""
    form = "a skill of {:z.2f}" if board.ranks_on == SKILL else "{:.1%}"
    ranked = [
        (report.name_of(row), form.format(fmean(row.means("standard", board.ranks_on))))
        for row in board.rows
        if not row.privileged
    ]
    return [each for each in ranked if each[1] == ranked[0][1]]


def _duels(standing: Standing) -> Table:
    names, entrants = list(map(report.name_of, standing.entrants)), standing.entrants
    rows = [
        [name, *(report.bracketed(None if b is a else a.improvement(b)) for b in entrants)]
        for name, a in zip(names, entrants, strict=True)
    ]
    return Table(
        "The chance that the safe success of a run of the row beats that of one of the column",
        ["agent", *names],
        rows,
    )
