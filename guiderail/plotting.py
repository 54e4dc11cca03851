"""What all plots share. They are drawn without pyplot, which needs a display and keeps state.

Matplotlib is slow to import, so a task's plot is handed its figure, and need not import it.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from guiderail.choices import check_choice
from guiderail.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Canvas: TypeAlias = Any
"""A Matplotlib `Figure`, or a `SubFigure` of one."""
BLUE, ORANGE, GREEN, GREY = "#1f6fb2", "#e07b1a", "#2a9d5c", "#9aa3ad"


def resize(figure: Canvas, width: float, height: float) -> None:
    """Ask for room, in inches."""
    figure.figure.set_size_inches(width, height)


def palette(colours: Any) -> Any:
    from matplotlib.colors import ListedColormap

    return ListedColormap(colours)


def check_picture(path: Path) -> Path:
    check_choice("picture format", path.suffix.lower(), (".png", ".svg", ".pdf"))
    return path


def save_figure(figure: "Figure", path: Path) -> None:
    with replacing(check_picture(path)) as draft:
        figure.savefig(draft, dpi=110)


def tidy(axes: Any, **labels: Any) -> None:
    axes.set(**labels)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, fontsize="small")
