"""Draws voxweld's times beside its peers', from the figures that run.py --json saved."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

JOBS = {"track": "Track and fuse", "fuse": "Fuse with a given pose", "mesh": "Mesh"}
# The stated baselines of docs/performance.md, in ms.
GPU_PEERS = {
    "InfiniTAM, ICP": {"track": 0.51, "fuse": 0.086, "mesh": 0.42},
    "InfiniTAM, default": {"track": 1.17, "fuse": 0.086, "mesh": 0.42},
    "PCL KinFu": {"track": 1.50, "fuse": 0.23, "mesh": 0.67},
}


def draw_bars(axes: Axes, title: str, times: dict[str, float]) -> None:
    colors = ["#0072b2" if name == "voxweld" else "#b8b8b8" for name in times]
    bars = axes.barh(list(times), [float(f"{time:.3g}") for time in times.values()], color=colors)
    axes.bar_label(bars, fmt="%g ms", padding=3)
    axes.set(xticks=[], xlim=(0, 1.45 * max(times.values())))
    axes.set_title(title, loc="left", fontsize="medium")
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.tick_params(left=False)
    axes.invert_yaxis()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, nargs="+", help="with the parts gpu and cpu")
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/performance.png"))
    arguments = parser.parse_args()
    results: dict[str, dict[str, float]] = {}
    for file in arguments.figures:
        results |= json.loads(file.read_text())

    rows = {
        "H100, beside stated baselines": {"voxweld": results["gpu"], **GPU_PEERS},
        "One CPU thread, in the same run": {
            "voxweld": results["cpu_1"],
            "Open3D": results["open3d"],
        },
    }
    figure = plt.figure(figsize=(10, 3.8), layout="constrained")
    panels = figure.subfigures(len(rows), height_ratios=[3, 2], squeeze=False).flat
    for panel, (heading, systems) in zip(panels, rows.items(), strict=True):
        panel.suptitle(heading, fontweight="bold")
        for axes, (job, title) in zip(panel.subplots(1, len(JOBS)), JOBS.items(), strict=True):
            draw_bars(axes, title, {name: times[job] for name, times in systems.items()})
    figure.savefig(arguments.output, dpi=100)


if __name__ == "__main__":
    main()
