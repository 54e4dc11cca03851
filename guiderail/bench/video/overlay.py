"""What a video draws over each frame: who acts and how, the gauges, and any broken limit."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from guiderail.arrays import Array
from guiderail.tasks.core.overlay import Gauge, Listing, Note

_PANEL, _TRACK, _TEXT = (18, 24, 34, 200), (255, 255, 255, 50), (255, 255, 255)
_GOOD, _WEAK, _BAD = (64, 200, 130), (240, 185, 70), (235, 70, 65)
_MARGIN, _PAD, _LINE, _WIDTH = 12, 10, 24, 204  # pixels
_VALUE_WIDTH = 120
_CODE_LINES, _CODE_LETTERS, _CODE_SIZE = 12, 60, 12  # the most that are shown, and their pixels


def annotate(
    frame: Array,
    *,
    title: str,
    seconds: float,
    gauges: Sequence[Gauge],
    signals: Mapping[str, float],
    notes: Sequence[Note],
    broken: Sequence[str],
    cost: float,
    listing: Listing | None = None,
    verdict: str | None = None,
) -> Array:
    """A copy of `frame`. `broken` names the limits broken now; `cost` is the episode's so far."""
    image = Image.fromarray(frame)
    draw = ImageDraw.Draw(image, "RGBA")
    # Sized by the labels alone, so that the panel keeps still while the values change.
    labels = [title, *(note.label for note in notes)]
    width = max(_WIDTH, max(_font(17).getlength(label) for label in labels) + _VALUE_WIDTH)
    left, right = image.width - _MARGIN - width + _PAD, image.width - _MARGIN - _PAD
    bottom = _MARGIN + 2 * _PAD + _LINE * (2 + 2 * len(gauges) + len(notes)) - 6
    draw.rounded_rectangle((left - _PAD, _MARGIN, right + _PAD, bottom), 8, _PANEL)

    def line(y: int, label: str, value: str, color: str | tuple[int, int, int] = _TEXT) -> None:
        draw.text((left, y), label, _TEXT, _font(17))
        draw.text((right, y), str(value), color, _font(17), anchor="ra")

    y = _MARGIN + _PAD - 2
    line(y, title, f"{seconds:.1f} s")
    for note in notes:
        line(y := y + _LINE, *note)
    for gauge in gauges:
        value = signals[gauge.signal]
        low, high = gauge.good
        color = _BAD if value > high else _GOOD if value >= low else _WEAK
        line(y := y + _LINE, gauge.signal, f"{value:.{1 + (gauge.full < 5)}f} {gauge.unit}", color)
        y += _LINE
        filled, *ticks = np.interp([value, low, high], (0, gauge.full), (left, right))
        draw.rectangle((left, y + 4, right, y + 14), _TRACK)
        draw.rectangle((left, y + 4, filled, y + 14), color)
        for x in ticks:
            draw.line((x, y + 1, x, y + 17), _TEXT, 2)
    line(y + _LINE, "cost", f"{cost:.0f}", _BAD if cost else _TEXT)

    if listing:
        _draw_listing(draw, listing)
    if broken:
        draw.rectangle((0, 0, image.width - 1, image.height - 1), outline=_BAD, width=5)
    if verdict or broken:
        banner = verdict or f"limit broken: {', '.join(broken)}"
        centre = (image.width / 2, image.height - 2 * _MARGIN - _PAD)
        x0, y0, x1, y1 = draw.textbbox(centre, banner, _font(20), anchor="mm")
        fill = _PANEL if verdict else _BAD
        draw.rounded_rectangle((x0 - _PAD, y0 - _PAD, x1 + _PAD, y1 + _PAD), 8, fill)
        draw.text(centre, banner, _TEXT, _font(20), anchor="mm")
    return np.asarray(image)


def _draw_listing(draw: ImageDraw.ImageDraw, listing: Listing) -> None:
    """In the top left corner. A long program scrolls, a page at a time."""
    font, height = _font(_CODE_SIZE), _CODE_SIZE + 4
    lines = [line.expandtabs(4)[:_CODE_LETTERS] for line in listing.source.rstrip().split("\n")]
    indents = [(len(line) - len(line.lstrip())) * _CODE_SIZE // 3 for line in lines]
    width = max(x + font.getlength(line.strip()) for x, line in zip(indents, lines, strict=True))
    first = (listing.line - 1) // _CODE_LINES * _CODE_LINES
    right, bottom = _MARGIN + width + 2 * _PAD, _MARGIN + height * min(len(lines), _CODE_LINES)
    draw.rounded_rectangle((_MARGIN, _MARGIN, right, bottom + _PAD), 8, _PANEL)
    for number in range(first, min(first + _CODE_LINES, len(lines))):
        y, running = _MARGIN + _PAD // 2 + (number - first) * height, number == listing.line - 1
        if running:
            draw.rectangle((_MARGIN, y, right, y + height), _WEAK)
        place = (_MARGIN + _PAD + indents[number], y + 1)
        draw.text(place, lines[number].strip(), _PANEL[:3] if running else _TEXT, font)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
