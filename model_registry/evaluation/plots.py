"""Matplotlib figures in the reports' style, as pictures that a page can hold."""

import base64
import io
import warnings
from collections.abc import Callable

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from model_registry.evaluation.report import Picture

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
"""Okabe and Ito's, which colour-blind readers can tell apart. Lines take them in this order."""
GREY = "#7b8590"

_WIDTH_INCHES = 10
_STYLE = {
    "axes.prop_cycle": f"cycler('color', {list(COLOURS)})",
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "date.converter": "concise",
    "font.size": 9,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "svg.fonttype": "none",  # The browser sets the text, so a name in any script shows.
    "svg.hashsalt": "slopewatch",  # The same study gives the same file.
    "text.parse_math": False,  # A dollar sign in a name is not a formula.
}


def picture(
    caption: str,
    draw: Callable[[list[Axes]], object],
    rows: int = 1,
    columns: int = 1,
    row_inches: float = 2.8,
) -> Picture:
    """Call `draw` with the panels, row by row. Labelled lines share one legend above them."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure((_WIDTH_INCHES, rows * row_inches), layout="constrained")
        panels = list(figure.subplots(rows, columns, squeeze=False).flat)
        draw(panels)
        keys = {
            label: handle
            for panel in panels
            for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
        }
        if keys:
            figure.legend(
                keys.values(),
                keys,
                loc="outside upper center",
                ncols=len(keys) if len(keys) <= 5 else 4,
            )
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Picture(
        caption, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    )
