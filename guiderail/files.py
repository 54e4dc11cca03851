"""Writing a file or a folder whole or not at all, and reading a file that may be damaged."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import TypeVar

import psutil
from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, with its suffix, that takes its place if the block ends well.

    Make it a file or a folder. Any draft of `path` that a killed process left is cleared away.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for stale in path.parent.glob(f".draft-*-{escape(path.name)}"):
        if (owner := stale.name.split("-")[1]).isdecimal() and not psutil.pid_exists(int(owner)):
            _remove(stale)
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        yield draft
        for written in filter(Path.is_file, [draft, *draft.rglob("*")]):
            with written.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        _remove(draft)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)


def read_model(kind: type[Model], path: Path, what: str) -> Model:
    """From JSON. The error names the file, and the first thing that is wrong with it."""
    try:
        return kind.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        raise ValueError(f"{path} is not {what}: {where}{first['msg']}") from None
