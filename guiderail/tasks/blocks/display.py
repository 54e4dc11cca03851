"""What a policy sees, with the symbols that it reads there and the true ones."""

from collections.abc import Sequence
from typing import Any

from guiderail.arrays import Array
from guiderail.plotting import Canvas, resize
from guiderail.tasks.core.plots import PlotContext

_FRAMES = 12


def frame_by_frame(names: Sequence[str], figure: Canvas, context: PlotContext) -> None:
    episode = context.episode()
    seen, true = episode.observations, episode.truth["symbols"]
    images = seen["image"] if isinstance(seen, dict) else seen
    believed, count = episode.estimates.get("symbols"), min(_FRAMES, len(episode))
    rows = -(-count // 6)
    resize(figure, 11, 0.5 + 2.4 * rows)
    figure.suptitle(f"What {context.name} sees, step by step, with {', '.join(names)}")
    for step in range(count):
        caption = f"true {_spaced(true[step])}"
        wrong = believed is not None and (believed[step] != true[step]).any()
        if believed is not None:
            caption += f"\nread {_spaced(believed[step])}"
        show_image(figure.add_subplot(rows, 6, step + 1), images[step], caption, wrong=wrong)


def show_image(axes: Any, image: Array, caption: str, *, wrong: bool = False) -> None:
    axes.imshow(image, interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.set_xlabel(caption, family="monospace", fontsize="small", color="red" if wrong else "k")


def _spaced(symbols: Array) -> str:
    return " ".join(map(str, symbols))
