"""What an untyped program has beyond a general one: a few themes, for half of its statements."""

from . import buffers, containers, objects, pools, unions
from .builder import Builder

# With their chances. Objects come last, so that their methods use the other themes.
THEMES = {buffers: 0.35, containers: 0.3, pools: 0.25, unions: 0.25, objects: 0.5}


def enable(b: Builder) -> None:
    themes = [theme for theme in THEMES if b.chance(THEMES[theme])] or [b.pick(list(THEMES))]
    for theme in themes:
        b.favour(theme.prepare(b), 1 / len(themes))
