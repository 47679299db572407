"""Depth fusion on GPU and CPU: depth frames in, camera path and coloured mesh out.

Lengths are in metres. A camera looks along +z, with x to the right and y down.
"""

import os as _os

from . import _core
from ._check import CheckResult, check_frames
from ._errors import Error, FusionWarning, OutOfMemory, ScanWarning
from ._model import Keyframes, Model, Texture, find_upright
from ._results import (
    ClearanceGrid,
    FieldSamples,
    FusionResult,
    Mesh,
    MeshUpdates,
    OccupancyGrid,
    PointCloud,
    Rendering,
    TrackResult,
    Voxels,
)
from ._scan import FrameProblem, Scan, ScanFrame, ScanInfo, open_scan
from ._scanner import Scanner
from ._slam import Segment, Slam
from ._volume import Volume, devices

__version__: str = _core.VERSION

_os.register_at_fork(before=_core.release_threads)

__all__ = [
    "CheckResult",
    "ClearanceGrid",
    "Error",
    "FieldSamples",
    "FrameProblem",
    "FusionResult",
    "FusionWarning",
    "Keyframes",
    "Mesh",
    "MeshUpdates",
    "Model",
    "OccupancyGrid",
    "OutOfMemory",
    "PointCloud",
    "Rendering",
    "Scan",
    "ScanFrame",
    "ScanInfo",
    "ScanWarning",
    "Scanner",
    "Segment",
    "Slam",
    "Texture",
    "TrackResult",
    "Volume",
    "Voxels",
    "check_frames",
    "devices",
    "find_upright",
    "open_scan",
]

# Pickles and tracebacks then name the public module, which never moves.
for _name in __all__:
    globals()[_name].__module__ = __name__
