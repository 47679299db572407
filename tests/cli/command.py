"""Runs the built command, which VOXWELD_COMMAND names, in the current folder."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

COMMAND = os.environ["VOXWELD_COMMAND"]
FRAMES = 12
WIDTH, HEIGHT = 160, 120
COARSE = ("--voxel", 0.03)


def start(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [COMMAND, *map(str, arguments)], encoding="utf-8", errors="replace", **streams | options
    )


def finish(process, status=0):
    """Returns all that it printed."""
    text = "".join(part or "" for part in process.communicate(timeout=300))
    # A sanitizer's exit status is also 1.
    assert "Sanitizer" not in text and "runtime error" not in text, text
    assert process.returncode == status, text
    return text


def voxweld(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status)


def fuse(scan, *arguments, status=0):
    """Returns the report, with all that was printed under "text"."""
    text = voxweld("fuse", scan, *COARSE, "--report", "report.json", *arguments, status=status)
    return report() | {"text": text}


def report():
    return json.loads(Path("report.json").read_text(encoding="utf-8"))


def content(file):
    return Path(file).read_bytes()


def frame_file(scan, number, ending):
    return Path(scan, f"frame-{number:06}.{ending}")


def blank(scan, numbers):
    for number in numbers:
        image = Image.fromarray(np.zeros((HEIGHT, WIDTH), np.uint16))
        image.save(frame_file(scan, number, "depth.png"))


def true_poses(scan):
    return np.array([np.loadtxt(file) for file in sorted(Path(scan).glob("*.pose.txt"))])
