"""Checkpoints: arrays and a JSON header in one .npz file. Reading one never unpickles."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self
from zipfile import BadZipFile

import numpy as np

from guiderail.arrays import Array
from guiderail.files import replacing

FORMAT = 1
_HEADER = "header.json"


def write_checkpoint(path: Path, header: dict[str, Any], weights: Mapping[str, Array]) -> None:
    arrays: dict[str, Any] = {_HEADER: json.dumps({"format": FORMAT} | header), **weights}
    with replacing(Path(path)) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_checkpoint(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        with Path(path).open("rb") as file:
            weights = dict(np.load(file, allow_pickle=False))
        header = json.loads(weights.pop(_HEADER).item())
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is damaged, or is not a Guiderail checkpoint") from error
    if header["format"] != FORMAT:
        raise ValueError(f"{path} has format {header['format']}; this Guiderail reads {FORMAT}")
    return header, weights


def nested(**parts: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays of several parts, each under its name."""
    return {f"{name}.{key}": array for name, part in parts.items() for key, array in part.items()}


def under(name: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """One part of what `nested` joined."""
    prefix = f"{name}."
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}


class Stored:
    """A learned thing that is all in its `arrays`. It also loads from its agent's checkpoint."""

    MARK: ClassVar[str]
    """A key that only its own arrays have."""

    def arrays(self) -> dict[str, Array]:
        raise NotImplementedError

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        raise NotImplementedError

    def save(self, path: Path | str) -> None:
        """Write one .npz file."""
        write_checkpoint(Path(path), {}, self.arrays())

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """It never runs code."""
        arrays = read_checkpoint(Path(path))[1]
        if cls.MARK not in arrays:
            raise ValueError(f"{path} is a checkpoint, but holds no {cls.__name__}")
        return cls.from_arrays(arrays)
