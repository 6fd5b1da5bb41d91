"""Colours for labels."""

import math
from collections.abc import Sequence
from contextlib import suppress

from PIL.ImageColor import getrgb

from ls_backend.domain.label_config.tags import Tag

COLOURS = (
    *("#e5484d", "#3e63dd", "#f76b15", "#30a46c", "#8e4ec6", "#00a2c7"),
    *("#d6409f", "#c9a000", "#ad7f58", "#12a594", "#6e56cf", "#7cb305"),
)
_CHOICES = [
    getrgb(f"hsl({hue}, 75%, {light}%)") for light in (45, 30, 65) for hue in range(0, 360, 15)
]


def unused_colour(root: Tag, tag: Tag) -> str:
    """The one that is least like any label's, and above all those of the `tag` that it is for."""
    used, neighbours = [(getrgb("white"), 1)], tag.find("Label")
    for label in root.find("Label"):
        with suppress(ValueError):
            used.append(
                (
                    getrgb(label.attributes.get("background", "").strip()),
                    1 if label in neighbours else 4,
                )
            )
    best = max(
        _CHOICES,
        key=lambda own: min(far * math.dist(_seen(own), _seen(other)) for other, far in used),
    )
    return "#{:02x}{:02x}{:02x}".format(*best)


def _seen(colour: Sequence[int]) -> tuple[float, ...]:
    """Label Studio tints a span with it, so hue tells spans apart better than lightness does."""
    red, green, blue = colour[:3]
    return (red + green + blue) / 6, red - green, (red + green) / 2 - blue
