"""Which code runs: a user's modules as a command first read them, and digests that name code.

A user's modules are pinned: whenever one is imported, here or on a worker, it is compiled from the
text that was read at first. So saving a file during a run changes neither the run nor its digest.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, find_spec, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple


class Source(NamedTuple):
    path: str
    text: str


_PINNED: dict[str, Source] = {}
_DIGESTS: dict[str, str] = {}
Pins = tuple[Mapping[str, Source], Mapping[str, str]]
"""The sources and the digests, by module."""


def is_outside(name: str) -> bool:
    return ":" in name


def canonical(name: str) -> str:
    """`./mine.py:NAME` and `pack/mine.py:NAME` as `mine:NAME` and `pack.mine:NAME`."""
    module, _, attribute = name.rpartition(":")
    parts = [*Path(module.removesuffix(".py")).parts, attribute]
    if len(parts) < 2 or not all(word.isidentifier() for word in ".".join(parts).split(".")):
        raise ValueError(
            f"{name!r} is not module:Class or module:NAME, such as my_agent:MyAgent for a "
            "my_agent.py in the current folder"
        )
    return f"{'.'.join(parts[:-1])}:{attribute}"


def import_pinned(name: str) -> ModuleType:
    """A user's module, from an installed package or else from the current folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that a stray file here shadows no library
    if name not in _DIGESTS:
        found = _with_imports(name)
        first = found[name].text if name in found else ""
        others = [f"\n{each}\n{found[each].text}" for each in sorted(found) if each != name]
        pin((found, {name: _digest([first, *others])}))
    try:
        with chdir(here):  # which comes back, wherever the module goes
            return import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the module is there, and its own traceback says more
        raise ValueError(f"there is no module {name} in {here}, or installed") from None


def digest_of(name: str) -> str:
    """Of a user's module, and of all the user's modules that it imports, directly or not."""
    import_pinned(name)
    return _DIGESTS[name]


def source_digest(name: str) -> str | None:
    """Of the code of a user's module:NAME, so that edited code is not taken for what ran."""
    return digest_of(canonical(name).split(":")[0]) if is_outside(name) else None


@cache
def own_digest() -> str:
    """Of Guiderail's code and scenes, which tells two commits of one version apart."""
    package = Path(__file__).parent
    paths = sorted(path.as_posix() for kind in ("*.py", "*.xml") for path in package.rglob(kind))
    return _digest(Path(path).read_text(encoding="utf-8") for path in paths)


def pins() -> Pins:
    return _PINNED, _DIGESTS


def pin(given: Pins) -> None:
    """Take over what `pins` returned in another process."""
    _PINNED.update(given[0])
    _DIGESTS.update(given[1])
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def unpin() -> None:
    """Forget the user's modules, so that the next command in this process reads them again."""
    for name in _PINNED:
        if isinstance(getattr(sys.modules.get(name), "__loader__", None), _Loader):
            del sys.modules[name]
    _PINNED.clear()
    _DIGESTS.clear()


def _digest(texts: Iterable[str]) -> str:
    return sha256("".join(texts).encode()).hexdigest()[:16]


def _with_imports(name: str) -> dict[str, Source]:
    """By reading, which also finds what a function imports only when it is called."""
    found: dict[str, Source] = {}
    waiting, seen = [name], set[str]()
    while waiting:
        if (module := waiting.pop()) in seen:
            continue
        seen.add(module)
        waiting += filter(None, [module.rpartition(".")[0]])
        if path := _locate(module, package=name.split(".")[0]):
            text = decode_source(path.read_bytes()).removesuffix("\n") + "\n"
            found[module] = _PINNED.get(module, Source(str(path), text))
            waiting += _imports(module, found[module])
    return found


def _locate(module: str, package: str) -> Path | None:
    """Its file, if it is the user's: in `package`, or anywhere that no installer put it."""
    top, *parts = module.split(".")
    if top in (*sys.stdlib_module_names, "guiderail", "__main__") and top != package:
        return None
    spec = find_spec(top)
    if parts:
        folders = (spec and spec.submodule_search_locations) or []
        stems = [Path(folder, *parts) for folder in folders]
        paths = [path for stem in stems for path in (stem / "__init__.py", Path(f"{stem}.py"))]
    else:
        paths = [Path(spec.origin)] if spec and spec.origin else []
    path = next((each for each in paths if each.suffix == ".py" and each.is_file()), None)
    installed = path and {"site-packages", "dist-packages"} & set(path.parts)
    return None if installed and top != package else path


def _imports(module: str, source: Source) -> Iterator[str]:
    package = module if Path(source.path).name == "__init__.py" else module.rpartition(".")[0]
    nodes: Iterable[ast.AST] = ()
    with suppress(SyntaxError):  # importing it will say so, and where
        nodes = ast.walk(ast.parse(source.text))
    for node in nodes:
        match node:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(base, names, level):
                with suppress(ImportError):
                    parent = resolve_name("." * level + (base or ""), package)
                    yield from (f"{parent}.{each.name}" for each in names)
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ) if name[:1].isidentifier():
                yield name


class _Loader(SourceFileLoader):
    def get_source(self, fullname: str) -> str:
        return _PINNED[fullname].text

    def get_code(self, fullname: str) -> CodeType:
        # Not from Python's cache, which misses an edit in the same second that keeps the length.
        return compile(self.get_source(fullname), self.path, "exec", dont_inherit=True)


class _Finder:
    """Finds a pinned module where Python would, and gives it the pinned text."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        if name not in _PINNED:
            return None
        specs = (each.find_spec(name, path, target) for each in sys.meta_path if each is not cls)
        if (spec := next(filter(None, specs), None)) and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec
