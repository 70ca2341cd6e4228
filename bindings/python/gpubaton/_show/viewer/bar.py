"""The strip below a view: its buttons, the frame's number, the hovered value and the colour bar."""

import functools

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .plot import Limits, Point, color_table

HEIGHT = 44
_BUTTONS = {"pause": (6, 66), "save": (72, 122), "fit": (128, 168)}  # from left to right
_UPPER, _LOWER = 12, 33  # the middles of its two lines
_INK = 230, 230, 230
_FONT = ImageFont.load_default(13)


def button_at(at: Point) -> str | None:
    """``at`` counts from the strip's own top left."""
    found = (name for name, (left, right) in _BUTTONS.items() if left <= at[0] <= right)
    return next(found, None) if 0 <= at[1] <= 2 * _UPPER else None


@functools.lru_cache(maxsize=16)
def _background(width: int, is_paused: bool) -> Image.Image:
    strip = Image.new("RGB", (width, HEIGHT), (44, 44, 44))
    pen = ImageDraw.Draw(strip)
    for name, (left, right) in _BUTTONS.items():
        label = "Resume" if name == "pause" and is_paused else name.title()
        pen.rounded_rectangle((left, _UPPER - 9, right, _UPPER + 9), 3, (78, 78, 78))
        pen.text(((left + right) // 2, _UPPER), label, _INK, _FONT, "mm")
    return strip


@functools.lru_cache(maxsize=16)
def _colors(cmap: str, width: int) -> Image.Image:
    colors = color_table(cmap)[np.linspace(0, 255, width).round().astype(int), :3]
    return Image.fromarray(np.tile(colors, (12, 1, 1)))


def draw(
    width: int, is_paused: bool, number: int, text: str, limits: Limits | None, cmap: str | None
) -> Image.Image:
    """An image in colour has limits, and no colour map."""
    strip = _background(width, is_paused).copy()
    pen = ImageDraw.Draw(strip)
    pen.text((178, _UPPER), f"frame {number}", _INK, _FONT, "lm")
    pen.text((6, _LOWER), text, _INK, _FONT, "lm")
    if limits is not None:
        left, right = max(width - 290, 360), width - 90
        pen.text((left - 6, _UPPER), f"{limits[0]:.5g}", _INK, _FONT, "rm")
        pen.text((max(left, right) + 6, _UPPER), f"{limits[1]:.5g}", _INK, _FONT, "lm")
        if right > left:
            strip.paste(_colors(cmap or "grays", right - left), (left, _UPPER - 6))
    return strip
