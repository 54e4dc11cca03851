"""Frames to MP4 or GIF, through ffmpeg."""

from collections.abc import Iterable
from pathlib import Path
from subprocess import PIPE, Popen

from imageio_ffmpeg import get_ffmpeg_exe

from guiderail.arrays import Array
from guiderail.choices import check_choice
from guiderail.envs.core.base import VIDEO_SIZE
from guiderail.files import replacing

# One palette for the whole GIF, and no dithering, so that only what moves is stored.
_GIF_FILTER = "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none"
_MP4_OPTIONS = "-c:v libx264 -pix_fmt yuv420p -crf 20 -movflags +faststart"
_FORMATS = (".mp4", ".gif")


def write_poster(video: Path, path: Path) -> None:
    """A video's last frame, which has the verdict, as a JPEG."""
    _ffmpeg(["-i", str(video.absolute()), "-update", "1", "-q:v", "4"], path)


def encode(images: Iterable[Array], path: Path, fps: int, width: int, panels: int = 1) -> None:
    """In the format that the suffix of `path` names."""
    suffix = check_choice("video format", path.suffix.lower(), _FORMATS)
    scale = f"scale={panels * (width - width % 2)}:-2:flags=lanczos"
    size = f"{panels * VIDEO_SIZE[1]}x{VIDEO_SIZE[0]}"
    source = f"-f rawvideo -pix_fmt rgb24 -s {size} -r {fps} -i -"
    encoding = f"-vf {scale},{_GIF_FILTER}" if suffix == ".gif" else f"-vf {scale} {_MP4_OPTIONS}"
    _ffmpeg(f"{source} {encoding}".split(), path, images)


def _ffmpeg(options: list[str], path: Path, images: Iterable[Array] = ()) -> None:
    """imageio's writer ignores ffmpeg's exit status, and would pass off a cut file as whole."""
    with replacing(path) as draft:
        draft.touch()  # fail now, and in plain words, if the folder cannot be written
        command = [get_ffmpeg_exe(), "-y", "-loglevel", "error", *options, str(draft.absolute())]
        with Popen(command, stdin=PIPE, stderr=PIPE) as ffmpeg:
            assert ffmpeg.stdin
            for frame in images:
                try:
                    ffmpeg.stdin.write(frame.tobytes())
                except OSError:  # ffmpeg has given up: a broken pipe, or on Windows EINVAL
                    break
            complaint = ffmpeg.communicate()[1].decode(errors="replace")
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg could not write {path}: {complaint}")
