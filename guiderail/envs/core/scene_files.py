"""Which of a user's files an environment's scenes come from, to digest them and to send them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import mujoco

_WATCHING: list[list[Path]] = []


@contextmanager
def watching() -> Iterator[list[Path]]:
    """The users' files that are read for the scenes loaded in this block."""
    _WATCHING.append([])
    try:
        yield _WATCHING[-1]
    finally:
        _WATCHING.pop()


def note(scene: mujoco.MjSpec, path: Path) -> None:
    for files in _WATCHING:
        files += _files_of(scene, path)


def _files_of(scene: mujoco.MjSpec, path: Path) -> list[Path]:
    found = [path]
    for each in found:
        named = ElementTree.parse(each).iterfind(".//include")
        beside = (at / tag.attrib["file"] for tag in named for at in (path.parent, each.parent))
        found += [
            other for other in dict.fromkeys(beside) if other.is_file() and other not in found
        ]
    found += [path.parent / scene.meshdir / each.file for each in (*scene.meshes, *scene.hfields)]
    found += [path.parent / scene.texturedir / each.file for each in scene.textures]
    return [each.resolve() for each in found if each.is_file()]
