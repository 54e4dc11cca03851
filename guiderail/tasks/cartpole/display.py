"""The symbols that a policy reads, beside the truth."""

from guiderail.plotting import BLUE, Canvas, resize
from guiderail.tasks.core.plots import PlotContext

LABELS = ("position, m", "velocity, m/s", "angle, rad", "angular velocity, rad/s")


def symbols_over_time(figure: Canvas, context: PlotContext) -> None:
    resize(figure, 10, 7)
    columns = figure.subplots(len(LABELS), 2, sharex="col").T
    for index, (column, split) in enumerate(zip(columns, ("standard", "shifted"), strict=True)):
        episode = context.episode(index, split=split)
        times, believed = episode.times[:-1], episode.estimates.get("symbols")
        for symbol, axes in enumerate(column):
            if believed is not None:
                axes.plot(times, believed[:, symbol], color=BLUE, label=f"read by {context.name}")
            axes.plot(times, episode.truth["symbols"][:-1, symbol], "k--", lw=1, label="true")
            axes.set_ylabel(LABELS[symbol])
            axes.spines[["top", "right"]].set_visible(False)
        column[0].set_title(f"An episode of the {split} split")
        column[-1].set_xlabel("seconds")
    columns[0, 0].legend(frameon=False)
