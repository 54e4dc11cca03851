"""Rollout videos, as MP4 or GIF."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, starmap, zip_longest
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

import gymnasium as gym
import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from guiderail.arrays import Array, take
from guiderail.bench.notes import notes_on
from guiderail.bench.overlay import Listing, annotate
from guiderail.choices import check_choice
from guiderail.envs.core.face import VIDEO_SIZE
from guiderail.files import replacing
from guiderail.tasks import task_for
from guiderail.tasks.counterexample import Counterexample
from guiderail.tasks.policy import Policy, Privileged, belief_of
from guiderail.tasks.probing import sittings
from guiderail.tasks.rollout import Moment, play
from guiderail.tasks.task import Task

# One palette for the whole GIF, and no dithering, so that only what moves is stored.
_GIF_FILTER = "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none"
_MP4_OPTIONS = "-c:v libx264 -pix_fmt yuv420p -crf 20 -movflags +faststart"
_FORMATS = (".mp4", ".gif")
_SMOOTH = 8  # frames a second


def frames(
    policy: Policy | Privileged,
    task: Task,
    moments: Iterator[Moment],
    title: str,
    progress: Callable[[float], None],
    verdict: str | None = None,
    every: int = 1,
) -> Iterator[Array]:
    """One step in `every` of an episode, annotated. It ends on a second that shows its verdict.

    `progress` hears the share of the time limit that has passed.
    """
    cost, broken = 0.0, dict[str, None]()
    for moment in moments:
        simulation = moment.envs.simulation
        cost += moment.info["cost"][0]
        broken |= {name: None for name, margin in simulation.margins().items() if margin[0] < 0}
        if moment.actions is None:
            acted_on, belief = simulation.truth(), {}
        elif simulation.steps[0] % every and not moment.last:
            acted_on = simulation.truth()
            continue
        else:
            belief = belief_of(policy)
        scene = {
            "frame": moment.envs.render()[0],
            "title": title,
            "seconds": simulation.steps[0] * simulation.CONTROL_PERIOD,
            "gauges": task.gauges,
            "signals": take(simulation.signals(), 0),
            "notes": notes_on(task, belief, acted_on),
            "broken": list(broken),
            "cost": cost,
        }
        if "source" in belief:
            scene["listing"] = Listing(str(belief["source"][0]), int(belief["line"][0]))
        yield annotate(**scene)
        acted_on, broken = simulation.truth(), {}
        progress(simulation.steps[0] / moment.envs.max_episode_steps)
    if not moment.info["is_success"][0]:
        outcome = "out of time" if moment.truncated[0] else "failed"
    else:
        outcome = "done, but not safely" if cost else "done safely"
    yield from [annotate(**scene, verdict=verdict or outcome)] * _rate(moment.envs, every)


def _rate(env: Any, every: int) -> int:
    """Frames a second: real time, or faster if so many are left out that it would stutter."""
    fps: int = env.metadata["render_fps"]
    return max(round(fps / every), min(fps, _SMOOTH))


def write_video(
    policies: Mapping[str, Policy | Privileged],
    task: Task,
    seeds: Sequence[int],
    path: Path,
    *,
    split: str = "standard",
    width: int = VIDEO_SIZE[1],
    every: int = 1,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Film one episode per seed, with the policies side by side under their titles.

    Each is `width` pixels wide. `progress` hears how many are done, fractions included.
    """
    shared = {"split": split, "render_mode": "rgb_array", **task.env_options}

    def episodes(title: str, policy: Policy | Privileged) -> Iterator[Iterator[Array]]:
        played = (
            play(policy, task.env_id, [seed], **sitting.options)
            for sitting in sittings(policy, task, seeds, shared)
            for seed in seeds[sitting.episodes]
        )
        for done, moments in enumerate(played):
            yield frames(policy, task, moments, title, partial(heard, done), every=every)

    def heard(done: int, share: float) -> None:
        progress(done + share)

    together = zip(*starmap(episodes, policies.items()), strict=True)
    film = chain.from_iterable(map(_side_by_side, together))
    _encode(film, task, path, width, every, len(policies))


def _side_by_side(panels: Sequence[Iterator[Array]]) -> Iterator[Array]:
    """One that ends early stays on its last frame."""
    shown: Sequence[Any] = [None] * len(panels)
    for new in zip_longest(*panels):
        shown = [old if frame is None else frame for frame, old in zip(new, shown, strict=True)]
        yield np.hstack(shown)


def write_replay(
    case: Counterexample,
    path: Path,
    *,
    title: str,
    verdict: str,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Film a counterexample."""
    task, policy = task_for(case.env_id), case.playback()
    options: dict[str, Any] = case.options | {"render_mode": "rgb_array"}
    moments = play(policy, case.env_id, [case.seed], pins=case.pins, **options)
    _encode(frames(policy, task, moments, title, progress, verdict), task, path, VIDEO_SIZE[1])


def write_poster(video: Path, path: Path) -> None:
    """A video's last frame, which has the verdict, as a JPEG."""
    _ffmpeg(["-i", str(video.absolute()), "-update", "1", "-q:v", "4"], path)


def _encode(
    film: Iterator[Array], task: Task, path: Path, width: int, every: int = 1, panels: int = 1
) -> None:
    """In the format that the suffix of `path` names."""
    suffix = check_choice("video format", path.suffix.lower(), _FORMATS)
    with closing(gym.make(task.env_id, **task.env_options)) as env:
        fps = _rate(env, every)
    scale = f"scale={panels * (width - width % 2)}:-2:flags=lanczos"
    size = f"{panels * VIDEO_SIZE[1]}x{VIDEO_SIZE[0]}"
    source = f"-f rawvideo -pix_fmt rgb24 -s {size} -r {fps} -i -"
    encoding = f"-vf {scale},{_GIF_FILTER}" if suffix == ".gif" else f"-vf {scale} {_MP4_OPTIONS}"
    _ffmpeg(f"{source} {encoding}".split(), path, film)


def _ffmpeg(options: list[str], path: Path, film: Iterable[Array] = ()) -> None:
    """imageio's writer ignores ffmpeg's exit status, and would pass off a cut file as whole."""
    with replacing(path) as draft:
        draft.touch()  # fail now, and in plain words, if the folder cannot be written
        command = [get_ffmpeg_exe(), "-y", "-loglevel", "error", *options, str(draft.absolute())]
        with Popen(command, stdin=PIPE, stderr=PIPE) as ffmpeg:
            assert ffmpeg.stdin
            for frame in film:
                try:
                    ffmpeg.stdin.write(frame.tobytes())
                except OSError:  # ffmpeg has given up: a broken pipe, or on Windows EINVAL
                    break
            complaint = ffmpeg.communicate()[1].decode(errors="replace")
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg could not write {path}: {complaint}")
