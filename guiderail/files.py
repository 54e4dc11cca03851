"""Writing a file so that it is whole or untouched, and reading one that may be neither."""

import os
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

    It clears away any draft of `path` that a killed process left.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for stale in path.parent.glob(f".draft-*-{escape(path.name)}"):
        if (owner := stale.name.split("-")[1]).isdecimal() and not psutil.pid_exists(int(owner)):
            stale.unlink(missing_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_model(kind: type[Model], path: Path, what: str) -> Model:
    """From JSON. The error names the file, and the first thing that is wrong with it."""
    try:
        return kind.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        raise ValueError(f"{path} is not {what}: {where}{first['msg']}") from None
