"""The page's charts, as SVG. They hold no text of the user's, and the browser has no work to do."""

import io
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from gramtune.report.operating_points import Points
from gramtune.report.tables import BEST, Row, Tables

LEAST_COLOUR_RANGE = 5
"""In points of CA, so that a flat sweep looks flat."""

_INK, _SOFT, _GREY, _TEAL = "#1d2733", "#5d6875", "#98a2ae", "#0b6e75"
LINES = {
    "grammar-only": (_GREY, "dotted"),
    "as-is": (_SOFT, "solid"),
    "uniform": ("#dba23a", "solid"),
    "similarity": ("#c85a32", "dashed"),
    "two-pass": ("#8fb4e3", "solid"),
    "two-pass-penalty": ("#4f86d0", "dashed"),
    "two-pass-disagreement": ("#b79bd9", "dotted"),
    "two-pass-confirmation": ("#6b4aa3", "dashed"),
    BEST: (_TEAL, "solid"),
}
"""Each system's colour and line, in words that Matplotlib and CSS both know."""

# Width and height. With 72 to the inch, a point is the SVG's unit, and about one CSS pixel.
_DPI, _WIDE, _MAIN, _HALF = 72, (1200, 340), (880, 400), (580, 330)
_STYLE = {
    "font.size": 12,
    "svg.fonttype": "none",
    "svg.hashsalt": "gramtune",
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#eceef1",
    **dict.fromkeys(("axes.labelcolor", "text.color", "xtick.color", "ytick.color"), _SOFT),
    **dict.fromkeys((f"axes.spines.{side}" for side in ("left", "right", "top", "bottom")), False),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    **dict.fromkeys(("xtick.major.pad", "ytick.major.pad", "axes.labelpad"), 7),
}
# Whatever the user's own settings are, the same release gives the same page.
_styled = matplotlib.style.context(["default", _STYLE])


@dataclass(frozen=True)
class Chart:
    svg: str
    systems: list[str] = field(default_factory=list)
    shifts: dict[str, list[list[float]]] = field(default_factory=dict)
    """For each system's points, the ring's move in x and y, and 1 if the chart's edge stops it."""

    @property
    def legend(self) -> dict[str, tuple[str, str]]:
        return {system: LINES[system] for system in self.systems}


@_styled
def ca_against_fa(tables: Tables, points: Points) -> Chart:
    best, target = tables.systems[BEST], tables.parameters["target_fa"]
    most_fa = max(max(each["fa"]) for each in points.values())
    right = max(min(most_fa, 8), 1.5 * target, 1.2 * best["fa"], 1)
    lowest = min(best["ca"], *(row["ca_at_fa_2_4"] for row in tables.systems.values()))
    low, high = (-right / 80, max(lowest - 12, -1)), (right, 101)
    axes = _axes(_MAIN, "FA (%)", "CA (%)", xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.axvline(target, color=_GREY, linewidth=1)
    axes.annotate("target", (target, low[1]), (5, 6), textcoords="offset points")
    for system, each in points.items():
        _line(axes, system, each["fa"], each["ca"], gid=f"curve-{system}")
    _ring(axes, best["fa"], best["ca"], gid="ring")

    def shifts(curve: dict[str, list[float]]) -> list[list[float]]:
        wanted = np.column_stack([curve["fa"], curve["ca"]])
        within, place = wanted.clip(low, high), axes.transData.transform
        moves = (place(within) - place((best["fa"], best["ca"]))) * (1, -1)
        return list(np.column_stack([moves.round(1), (within != wanted).any(axis=1)]).tolist())

    return Chart(_svg(axes), [*points], {system: shifts(each) for system, each in points.items()})


@_styled
def ca_against_fanout(tables: Tables) -> Chart:
    """Fanouts are evenly spaced, as they often grow tenfold."""
    merit = {(r["system"], r["fanout"]): r for r in tables.summary if r["split"] == tables.split}
    axes, places = _axes(_WIDE, "entries added", "CA at FA 2–4% (%)"), [*range(len(tables.fanouts))]
    axes.set_xticks(places, [f"{fanout:,}" for fanout in tables.fanouts])
    for system in tables.systems:
        values = [merit[system, fanout]["ca_at_fa_2_4"] for fanout in tables.fanouts]
        _line(axes, system, places, values, marker="o", markersize=5)
    return Chart(_svg(axes), [*tables.systems])


@_styled
def second_pass_share(tables: Tables, points: Points) -> Chart:
    axes = _axes(_HALF, "threshold", "sent to pass II (%)", xlim=(0, 1.02))
    systems = [system for system in points if system == BEST or system.startswith("two-pass")]
    for system in systems:
        _line(axes, system, points[system]["threshold"], points[system]["second_pass_rate"])
    _ring(axes, tables.systems[BEST]["threshold"], tables.systems[BEST]["second_pass_rate"])
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    return Chart(_svg(axes), systems)


@_styled
def heat_map(tables: Tables, tuned: Row, rule: Row) -> Chart:
    """The τ × α sweep at the chosen LM weight. The axes count cells, as α's steps are uneven."""
    which = {name: tuned[name] for name in ("fanout", "system", "lm_weight")}
    rows = tables.rows("reports/sweep", **which)
    merit = {(row["tau"], row["alpha"]): row["ca_at_fa_2_4"] for row in rows}
    taus, alphas = (sorted(set(values)) for values in zip(*merit, strict=True))
    grid = np.array([[merit[tau, alpha] for tau in taus] for alpha in alphas])
    axes = _axes(_HALF, "τ: words more similar than this are penalized", "α: lower is harsher")
    axes.set_xticks(range(len(taus)), [f"{tau:g}" for tau in taus])
    axes.set_yticks(range(len(alphas)), [f"{alpha:g}" for alpha in alphas])
    colours = LinearSegmentedColormap.from_list("", ["#fbf7ee", "#d3e7e0", "#62aeaa"])
    least = min(grid.min(), grid.max() - LEAST_COLOUR_RANGE)
    cells = np.arange(len(taus)), np.arange(len(alphas))
    axes.pcolormesh(*cells, grid, cmap=colours, vmin=least, edgecolors="white", linewidth=1)
    for (y, x), value in np.ndenumerate(grid):
        axes.text(x, y, f"{value:.1f}", size=10, color=_INK, ha="center", va="center")
    for setting, marker in (tuned, "o"), (rule, "D"):
        across = np.interp(setting["tau"], taus, cells[0])
        up = np.interp(np.log(setting["alpha"]), np.log(alphas), cells[1])
        size = 28 if setting is tuned else 24
        _ring(axes, across, up, marker=marker, markersize=size, fillstyle="none", mew=1.5)
    return Chart(_svg(axes))


@_styled
def calibration(tables: Tables) -> Chart:
    rows = tables.shown("calibration", system=BEST)
    confidences, right, counts = (
        [row[n] for row in rows] for n in ("confidence", "right", "count")
    )
    axes = _axes(_HALF, "confidence", "share that is right", xlim=(-0.03, 1.05), ylim=(-0.06, 1.08))
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="dotted")
    areas = [25 + 600 * count / max(counts) for count in counts]
    axes.scatter(confidences, right, areas, color=_TEAL, alpha=0.8, linewidths=0, zorder=3)
    return Chart(_svg(axes))


def _axes(size: tuple[int, int], xlabel: str, ylabel: str, **limits: Any) -> Axes:
    width, height = size
    figure = Figure((width / _DPI, height / _DPI), _DPI)
    figure.subplots_adjust(64 / width, 48 / height, 1 - 10 / width, 1 - 8 / height)
    axes: Axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel, **limits)
    return axes


def _line(axes: Axes, system: str, x: list[Any], y: list[float], **style: Any) -> None:
    colour, line = LINES[system]
    axes.plot(x, y, color=colour, linestyle=line, linewidth=3 if system == BEST else 1.5, **style)


def _ring(axes: Axes, x: float, y: float, **style: Any) -> None:
    style = {"marker": "o", "markersize": 12, "mew": 2.5, "mec": _INK, "mfc": "white", **style}
    axes.plot(x, y, clip_on=False, **style)


def _svg(axes: Axes) -> str:
    file, unsigned = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    axes.figure.canvas.print_figure(file, format="svg", metadata=unsigned)
    return "".join(file.getvalue().partition("<svg")[1:])
