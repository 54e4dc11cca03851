from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from guiderail.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    monkeypatch.setenv("COLUMNS", "120")

    def run(command, *, fails=False):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        printed = capsys.readouterr()
        assert bool(stop.value.code) == fails, printed.err
        if fails:
            assert printed.err.count("\n") == 1
        return printed.err if fails else printed.out

    return run


class Panel:
    """The data on one pair of axes. An artist is named by its label, or by its turn."""

    def __init__(self, axes):
        self.axes = axes

    def line(self, name=0):
        """(2, points): x and y."""
        return _named(self.axes.lines, name).get_xydata().T

    def bars(self, name):
        return np.array([bar.get_height() for bar in _named(self.axes.containers, name)])

    def image(self):
        [image] = self.axes.images
        return np.asarray(image.get_array())

    def field(self):
        """An image's x, y and value at each pixel."""
        [image], values = self.axes.images, self.image()
        left, right, bottom, top = image.get_extent()
        rows = np.linspace(bottom, top, len(values))[:: 1 if image.origin == "lower" else -1]
        return *np.meshgrid(np.linspace(left, right, values.shape[1]), rows), values


def _named(artists, name):
    return artists[name] if isinstance(name, int) else {a.get_label(): a for a in artists}[name]


class Plot:
    def __init__(self, figure):
        self.panels = [Panel(axes) for axes in figure.axes]

    def __getitem__(self, start):
        """The one panel whose title starts so."""
        [panel] = [each for each in self.panels if each.axes.get_title().startswith(start)]
        return panel

    def above(self, xlabel):
        """The one panel with this label under it."""
        [panel] = [each for each in self.panels if each.axes.get_xlabel() == xlabel]
        return panel


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """From a file that a command wrote, to the plot of which it holds every byte."""
    figures, savefig = {}, Figure.savefig

    def recording(figure, path, **options):
        savefig(figure, path, **options)
        figures[Path(path).read_bytes()] = figure

    monkeypatch.setattr(Figure, "savefig", recording)
    return lambda path: Plot(figures[(tmp_path / path).read_bytes()])
