"""Figures and GIFs without a screen. Import this only where a picture is drawn."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

Frame = TypeVar("Frame")

OURS, PAPER, LIMIT, NEUTRAL = "#1f6fb2", "#e08a1e", "#c62828", "#666666"


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (8.0, 4.5), **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes. `size` is in inches; `options` go to `Figure.subplots`."""
    figure = Figure(figsize=size, dpi=100, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def literal(text: str) -> str:
    """Return a user's text in the form that matplotlib does not read as a formula."""
    return text.replace("$", r"\$")


def save_gif(
    figure: Figure,
    draw: Callable[[Frame], Iterable[Artist]],
    frames: Iterable[Frame],
    path: Path,
    fps: float = 20.0,
) -> None:
    """Write a looping GIF. `draw` updates the moving artists for one frame and returns them.

    The rest of the figure is rendered once, which is many times faster than `FuncAnimation.save`.
    """
    canvas = FigureCanvasAgg(figure)
    background = None
    images: list[Image.Image] = []
    for frame in frames:
        moving = list(draw(frame))
        if background is None:
            for artist in moving:
                artist.set_animated(True)
            canvas.draw()
            background = canvas.copy_from_bbox(figure.bbox)
        canvas.restore_region(background)
        for artist in moving:
            figure.draw_artist(artist)
        image = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
        images.append(image.convert("RGB").quantize(64, Image.Quantize.FASTOCTREE))
    images[0].save(path, save_all=True, append_images=images[1:], duration=1000 / fps, loop=0)
