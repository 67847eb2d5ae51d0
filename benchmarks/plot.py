"""Draws every trial's estimate, beside the change that was planted."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from benchmarks.trials import Tool, Trials

_CASES = {"identical": ("Identical sides", 0), "plus-3": ("A planted +3%", 3)}
_ROWS: list[tuple[Tool, bool]] = [
    ("hyperfine", True),
    ("hyperfine", False),
    ("pairbench", True),
    ("pairbench", False),
]
_AXIS_LIMIT = 20


def plot(trials: Trials, path: Path) -> None:
    """Saves a plot of each trial's estimate.

    A filled mark is a trial that signalled. Estimates past the axis sit at its edge.
    """
    figure = Figure(figsize=(9, 3), layout="constrained")
    jitter = np.random.default_rng(0)
    panels = figure.subplots(1, len(_CASES), sharey=True)
    for axes, (case, (title, truth)) in zip(panels, _CASES.items(), strict=True):
        axes.axvline(truth, color="0.3", linewidth=0.8, zorder=0)
        for row, (tool, noisy) in enumerate(_ROWS):
            chosen = [trial for trial in trials.of(case, tool) if trial.noisy == noisy]
            colour = "#0b62a4" if tool == "pairbench" else "#c75b00"
            axes.scatter(
                np.clip(
                    [100 * ((trial.ratio or 1) - 1) for trial in chosen], -_AXIS_LIMIT, _AXIS_LIMIT
                ),
                row + jitter.uniform(-0.3, 0.3, len(chosen)),
                s=16,
                linewidths=0.7,
                edgecolors=colour,
                facecolors=[colour if trial.signals else "none" for trial in chosen],
            )
        axes.set(title=title, xlim=(-_AXIS_LIMIT - 1, _AXIS_LIMIT + 1))
        axes.set_xlabel("estimated change, % (filled: a signal)")
        axes.spines[["top", "right"]].set_visible(False)
    labels = [f"{tool}, {'with neighbours' if noisy else 'alone'}" for tool, noisy in _ROWS]
    panels[0].set_yticks(range(len(_ROWS)), labels)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pairbench"}):
        figure.savefig(
            path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None
        )
