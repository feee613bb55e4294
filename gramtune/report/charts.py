"""Plotly figures, as plain dictionaries. They hold no text of the user's, which it would parse."""

from typing import Any

import numpy as np
import pyarrow as pa

from gramtune.evaluation.summaries import COUNT_NAMES
from gramtune.report.tables import BEST, Row, Tables

Figure = dict[str, Any]

POINTS_PER_CURVE = 300
POINT_COLUMNS = ("threshold", *COUNT_NAMES, "ca", "fa", "second_pass_rate")
LEAST_COLOUR_RANGE = 5
"""In points of CA, so that a flat sweep looks flat."""
CA_AT_FA = "CA at FA 2–4% (%)"

_INK, _GREY, _TEAL = "#1d2733", "#98a2ae", "#0b6e75"
_LINES: dict[str, Figure] = {
    "grammar-only": {"color": _GREY, "dash": "dot"},
    "as-is": {"color": "#56616e"},
    "uniform": {"color": "#dba23a"},
    "similarity": {"color": "#c85a32"},
    "two-pass": {"color": "#8fb4e3"},
    "two-pass-penalty": {"color": "#4f86d0", "dash": "dash"},
    "two-pass-disagreement": {"color": "#a786cf", "dash": "dot"},
    "two-pass-confirmation": {"color": "#6b4aa3", "dash": "dashdot"},
    BEST: {"color": _TEAL, "width": 3},
}
_RING = {"size": 13, "color": "white", "line": {"color": _INK, "width": 2.5}}


def operating_points(tables: Tables) -> dict[str, dict[str, list[float]]]:
    """Each system's curve as columns, by rising threshold. Its own threshold is always a point."""
    points = {}
    for system, summary in tables.systems.items():
        which = {name: summary[name] for name in ("fanout", "split", "system")}
        curve = _thinned(tables.table("reports/curves", **which).sort_by("threshold"))
        by_threshold = {row["threshold"]: row for row in [*curve.to_pylist(), summary]}
        rows = [by_threshold[threshold] for threshold in sorted(by_threshold)]
        points[system] = {name: [round(row[name], 5) for row in rows] for name in POINT_COLUMNS}
    return points


def _thinned(curve: pa.Table) -> pa.Table:
    """Points spread evenly along the curve, most of them where FA is low enough to matter."""
    if len(curve) <= POINTS_PER_CURVE:
        return curve
    distance = curve["ca"].to_numpy() + 100 * np.log1p(curve["fa"].to_numpy())
    steps = np.digitize(distance, np.linspace(distance[-1], distance[0], POINTS_PER_CURVE))
    return curve.take(np.sort(np.unique(steps, return_index=True)[1]))


def ca_against_fa(tables: Tables, points: dict[str, dict[str, list[float]]]) -> Figure:
    """The last trace is the slider's marker."""
    best, target = tables.systems[BEST], tables.parameters["target_fa"]
    hover = "CA %{y:.1f}% at FA %{x:.2f}%<br>threshold %{customdata}"
    traces = [
        _line(system, each["fa"], each["ca"], hover) | {"customdata": each["threshold"]}
        for system, each in points.items()
    ]
    most_fa = max(max(each["fa"]) for each in points.values())
    right = max(min(most_fa, 10), 1.5 * target, 1.2 * best["fa"], 1)
    lowest = min(best["ca"], *(row["ca_at_fa_2_4"] for row in tables.systems.values()))
    figure = _figure(
        [*traces, _marker(best["fa"], best["ca"])],
        _axis("FA (%)", range=[-right / 50, right]),
        _axis("CA (%)", range=[max(lowest - 15, -1), 101]),
    )
    figure["layout"]["shapes"] = [_upright(target, "target")]
    return figure


def ca_against_fanout(tables: Tables) -> Figure:
    """Fanouts are evenly spaced, as they often grow tenfold."""
    merit = {(r["system"], r["fanout"]): r for r in tables.summary if r["split"] == tables.split}
    labels, traces = [f"{fanout:,}" for fanout in tables.fanouts], []
    for system in tables.systems:
        values = [merit[system, fanout]["ca_at_fa_2_4"] for fanout in tables.fanouts]
        traces.append(_line(system, labels, values, "%{y:.1f}%") | {"mode": "lines+markers"})
    return _figure(traces, _axis("entries added", type="category"), _axis(CA_AT_FA))


def second_pass_share(tables: Tables, points: dict[str, dict[str, list[float]]]) -> Figure:
    best, hover = tables.systems[BEST], "%{y:.1f}% to pass II at %{x}"
    traces = [
        _line(system, each["threshold"], each["second_pass_rate"], hover)
        for system, each in points.items()
        if system == BEST or system.startswith("two-pass")
    ]
    return _figure(
        [*traces, _marker(best["threshold"], best["second_pass_rate"])],
        _axis("threshold", range=[0, 1.02]),
        _axis("sent to pass II (%)", rangemode="tozero"),
    )


def heat_map(tables: Tables, tuned: Row, rule: Row) -> Figure:
    """The τ × α sweep at the chosen LM weight. The axes count cells, as α's steps are uneven."""
    which = {name: tuned[name] for name in ("fanout", "system", "lm_weight")}
    merit = {
        (row["tau"], row["alpha"]): round(row["ca_at_fa_2_4"], 2)
        for row in tables.rows("reports/sweep", **which)
    }
    taus, alphas = (sorted(set(values)) for values in zip(*merit, strict=True))
    cells = {
        "type": "heatmap",
        "z": [[merit.get((tau, alpha)) for tau in taus] for alpha in alphas],
        "customdata": [[f"τ {tau:g}, α {alpha:g}" for tau in taus] for alpha in alphas],
        "hovertemplate": "%{z:.1f}% at %{customdata}<extra></extra>",
        "colorscale": [[0, "#f6f1e7"], [0.6, "#a5cfc8"], [1, _TEAL]],
        "colorbar": {"thickness": 10, "outlinewidth": 0, "ticksuffix": "%"},
        "zmin": min(*merit.values(), max(merit.values()) - LEAST_COLOUR_RANGE),
        "zmax": max(merit.values()),
        "xgap": 1,
        "ygap": 1,
    }

    def mark(name: str, setting: Row, symbol: str) -> Figure:
        x = np.interp(setting["tau"], taus, range(len(taus)))
        y = np.interp(np.log(setting["alpha"]), np.log(alphas), range(len(alphas)))
        style = {"name": name, "showlegend": True, "marker": _RING | {"symbol": symbol}}
        return _marker(float(x), float(y)) | style

    def cell_axis(title: str, values: list[float]) -> Figure:
        ticks = {"tickvals": [*range(len(values))], "ticktext": [f"{v:g}" for v in values]}
        return _axis(title, showgrid=False, range=[-0.5, len(values) - 0.5], **ticks)

    return _figure(
        [cells, mark("tuned", tuned, "circle"), mark("rule", rule, "diamond")],
        cell_axis("τ: words more similar than this are penalized", taus),
        cell_axis("α: lower is harsher", alphas),
    )


def calibration(tables: Tables) -> Figure:
    rows = tables.shown("calibration", system=BEST)
    counts = [row["count"] for row in rows]
    ideal = _line("ideal", [0, 1], [0, 1], "") | {"line": _LINES["grammar-only"]}
    hover = "%{y:.0%} right at confidence %{x:.2f}<br>%{customdata:,} results"
    measured = _line(BEST, [r["confidence"] for r in rows], [r["right"] for r in rows], hover) | {
        "mode": "markers",
        "customdata": counts,
        "marker": {"color": _TEAL, "size": [6 + 22 * (n / max(counts)) ** 0.5 for n in counts]},
    }
    figure = _figure(
        [ideal | {"hoverinfo": "skip"}, measured],
        _axis("confidence", range=[-0.03, 1.06]),
        _axis("share that is right", range=[-0.06, 1.08], tickformat=".0%"),
    )
    figure["layout"]["showlegend"] = False
    return figure


def _line(system: str, x: list[Any], y: list[float], hover: str) -> Figure:
    line = {"width": 1.5} | _LINES.get(system, {})
    return {"name": system, "x": x, "y": y, "mode": "lines", "line": line, "hovertemplate": hover}


def _marker(x: float, y: float) -> Figure:
    style = {"mode": "markers", "marker": _RING, "showlegend": False, "hoverinfo": "skip"}
    return {"x": [x], "y": [y], **style}


def _upright(x: float, label: str) -> Figure:
    place = {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    text = {"text": label, "textposition": "start", "textangle": 0, "xanchor": "left"}
    return place | {"line": {"color": _GREY, "width": 1}, "label": text | {"yanchor": "bottom"}}


def _axis(title: str, **settings: Any) -> Figure:
    style = {"gridcolor": "#eceef1", "zeroline": False, "automargin": True}
    return {"title": {"text": title, "standoff": 10}, **style, **settings}


def _figure(traces: list[Figure], xaxis: Figure, yaxis: Figure) -> Figure:
    layout = {
        "xaxis": xaxis,
        "yaxis": yaxis,
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12, "color": "#56616e"},
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": layout}
