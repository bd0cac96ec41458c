"""Charts in one style, as SVG whose text stays text and whose bytes depend on the data alone."""

import io
import re
import warnings
from collections.abc import Callable, Sequence

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from wardrisk.evaluation.estimate import Estimate
from wardrisk.report.blocks import Figure
from wardrisk.report.exports import FONTS

INK, GREY, PALE = "#1f2933", "#66727f", "#c9d1d9"
COLOURS = ("#1769aa", "#d9730d", "#14866d", "#9b51b0", "#c23b4b", "#7a6a1f", "#3aa6c9", "#d26aa5", "#52606d")
STYLE: dict = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9.5,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.edgecolor": PALE,
    "axes.labelcolor": INK,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#edf0f3",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
    "ytick.major.pad": 5,
    "lines.linewidth": 1.7,
    "lines.markersize": 4,
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
    "legend.handlelength": 1.4,
}
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # XML cannot hold these


def chart(
    name: str,
    title: str,
    note: str,
    draw: Callable[..., object],
    size: tuple[float, float] = (4.6, 3.4),
    panels: int = 1,
    margins: tuple[float, float] | None = (0.7, 0.55),
) -> Figure:
    """Call `draw` with one Axes for each panel, side by side.

    `size` is in inches, and so are the left and bottom `margins`. None fits them to the labels, in twice the time.
    """

    def lay_out(canvas: Canvas) -> None:
        if margins:
            width, height = size
            top = 1 - (0.12 if panels == 1 else 0.3) / height
            canvas.subplots_adjust(
                margins[0] / width, margins[1] / height, 1 - 0.22 / width, top, wspace=0.2 + 0.06 * panels
            )
        else:
            canvas.set_layout_engine("constrained")
        draw(*canvas.subplots(1, panels, squeeze=False)[0])

    return Figure(name, title, _svg(name, size, lay_out), note, wide=size[0] > 6)


def chart_grid(name: str, title: str, note: str, draw: Callable[..., object], panels: int) -> Figure:
    """Call `draw` with one Axes for each of many small panels, set three abreast."""
    rows = -(-panels // 3)
    width, height = 9.4, 2.5 * rows

    def lay_out(canvas: Canvas) -> None:
        canvas.subplots_adjust(0.85 / width, 0.65 / height, 0.98, 1 - 0.35 / height, wspace=0.3, hspace=0.62)
        draw(*(canvas.add_subplot(rows, 3, panel + 1) for panel in range(panels)))

    return Figure(name, title, _svg(name, (width, height), lay_out), note, wide=True)


def _svg(name: str, size: tuple[float, float], lay_out: Callable[[Canvas], None]) -> str:
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(STYLE | {"svg.hashsalt": name})
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's browser picks the font
        canvas, text = Canvas(size), io.StringIO()
        lay_out(canvas)
        if canvas.get_layout_engine():
            canvas.savefig(text, format="svg")
        else:
            FigureCanvasSVG(canvas).print_svg(text)  # this draws once, where savefig draws twice
    return embeddable(re.sub(r"'DejaVu Sans'[^;\"<>]*sans-serif", FONTS, text.getvalue()))


def plot_estimates(ax: Axes, x: ArrayLike, estimates: Sequence[Estimate], colour: str, label: str) -> None:
    """Draw a line through the estimates, with each one's 95% interval."""
    low, high = [estimate.low for estimate in estimates], [estimate.high for estimate in estimates]
    ax.vlines(x, low, high, color=colour, alpha=0.45, linewidth=1.2)
    ax.plot(x, [estimate.value for estimate in estimates], "o-", color=colour, label=label, linewidth=1.3)


def as_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}%".replace("-", "−"))


def embeddable(svg: str) -> str:
    """Drop what cannot stand in a page beside other drawings: the prologue, dated metadata and repeated ids."""
    svg = re.sub(r"<metadata>.*?</metadata>|<!--.*?-->", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return _CONTROL.sub(" ", re.sub(r'<g id="[^"]*"', "<g", svg))
