"""The report's bokeh plot."""

import json
from functools import cache
from typing import Any

from bokeh import models
from bokeh.embed import json_item
from bokeh.resources import Resources

from contsym.views import style


@cache
def empty_plot() -> dict[str, Any]:
    """BokehJS and an empty plot, which the page's own script fills."""
    wheel = models.WheelZoomTool()
    tools: list[Any] = [
        models.PanTool(),
        models.BoxZoomTool(),
        wheel,
        models.ResetTool(),
        models.SaveTool(),
    ]
    plot = models.Plot(
        name="plot", x_range=models.Range1d(), y_range=models.Range1d(), sizing_mode="stretch_both",
        toolbar=models.Toolbar(tools=tools, active_scroll=wheel, logo=None),
        outline_line_color=None,
    )  # fmt: skip
    side: Any
    for name, side in (("x", "below"), ("y", "left")):
        label = models.PlainText(text="", name=f"{name} label")
        plot.add_layout(
            models.LinearAxis(axis_label=label, axis_label_text_font_style="normal"), side
        )

    def add(name: str, glyph: Any, *columns: str) -> None:
        plot.add_glyph(
            models.ColumnDataSource({column: [] for column in columns}, name=name), glyph
        )

    halo = models.MultiLine(xs="xs", ys="ys", line_color="#F0E442", line_width=9, line_alpha=0.7)
    add("chosen branch", halo, "xs", "ys")
    for name, stroke in reversed(style.STROKES.items()):
        width = 1.4 * stroke.width
        dashes = [round(width * dash) for dash in stroke.dashes]
        look: dict[str, Any] = {"line_color": "colour", "line_width": width, "line_dash": dashes}
        add(name, models.MultiLine(xs="xs", ys="ys", **look), "xs", "ys", "colour")
    shapes = models.Scatter(x="x", y="y", marker="marker", size=8, fill_color="white")
    add("points", shapes, "x", "y", "marker")
    ring = models.Scatter(
        x="x", y="y", size=17, fill_color=None, line_color=style.ALARM, line_width=2
    )
    add("chosen place", ring, "x", "y")
    tap = "window.dispatchEvent(new CustomEvent('plot-tap', {detail: [cb_obj.x, cb_obj.y]}))"
    # To bokeh a slow click is a press, and one soon after another a double tap wherever it lands.
    for event in ("tap", "doubletap", "press"):
        plot.js_on_event(event, models.CustomJS(code=tap))
    return {
        "bokeh": Resources(mode="inline", components=["bokeh"]).js_raw,
        "plot": json.dumps(json_item(plot)),
    }
