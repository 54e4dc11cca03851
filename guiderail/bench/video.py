"""Rollout videos, as MP4 or GIF."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import imageio_ffmpeg

from guiderail.arrays import Array, take
from guiderail.bench.overlay import annotate
from guiderail.choices import check_choice
from guiderail.envs.core.face import VIDEO_SIZE
from guiderail.files import replacing
from guiderail.tasks.policy import Policy, Privileged
from guiderail.tasks.rollout import play
from guiderail.tasks.task import Task

# One palette for the whole GIF, and no dithering, so that only what moves is stored.
_GIF_FILTER = "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none"
_FORMATS = (".mp4", ".gif")


def frames(
    policy: Policy | Privileged,
    task: Task,
    seeds: Sequence[int],
    title: str,
    split: str,
    progress: Callable[[float], None],
) -> Iterator[Array]:
    """Annotated frames of one episode per seed. Each ends on a second that shows its verdict.

    `progress` hears how many episodes are done, with the present one as a share of its time limit.
    """
    for done, seed in enumerate(seeds):
        cost = 0.0
        options = {"split": split, "render_mode": "rgb_array", **task.env_options}
        for moment in play(policy, task.env_id, [seed], **options):
            simulation = moment.envs.simulation
            cost += moment.info["cost"][0]
            scene = {
                "frame": moment.envs.render()[0],
                "title": title,
                "seconds": simulation.steps[0] * simulation.CONTROL_PERIOD,
                "gauges": task.gauges,
                "signals": take(simulation.signals(), 0),
                "broken": [name for name, margin in simulation.margins().items() if margin[0] < 0],
                "cost": cost,
            }
            yield annotate(**scene)
            progress(done + simulation.steps[0] / moment.envs.max_episode_steps)
        if not moment.info["is_success"][0]:
            verdict = "out of time" if moment.truncated[0] else "failed"
        else:
            verdict = "done, but not safely" if cost else "done safely"
        yield from [annotate(**scene, verdict=verdict)] * moment.envs.metadata["render_fps"]


def write_video(
    policy: Policy | Privileged,
    task: Task,
    seeds: Sequence[int],
    path: Path,
    *,
    title: str,
    split: str = "standard",
    width: int = VIDEO_SIZE[1],
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Write `frames` in real time, in the format that the suffix of `path` names."""
    suffix = check_choice("video format", path.suffix.lower(), _FORMATS)
    with closing(gym.make(task.env_id, split=split, **task.env_options)) as env:
        fps = env.metadata["render_fps"]
    scale = f"scale={width - width % 2}:-2:flags=lanczos"
    if suffix == ".gif":
        encoding = {
            "codec": "gif",
            "pix_fmt_out": "pal8",
            "output_params": ["-vf", f"{scale},{_GIF_FILTER}"],
        }
    else:
        encoding = {
            "codec": "libx264",
            "output_params": ["-vf", scale, "-crf", "20", "-movflags", "+faststart"],
        }
    with replacing(path) as draft:
        draft.touch()  # fail now, and in plain words, if the folder cannot be written
        encoder = imageio_ffmpeg.write_frames(
            str(draft.absolute()), VIDEO_SIZE[::-1], fps=fps, quality=None, **encoding
        )
        with closing(encoder):
            encoder.send(None)
            for frame in frames(policy, task, seeds, title, split, progress):
                encoder.send(frame)
