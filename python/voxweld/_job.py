"""The run from a scan to a map, which the command makes too."""

from typing import NamedTuple

from . import _core
from ._scan import FrameProblem, Scan
from ._volume import Volume


class Run(NamedTuple):
    """How the frames fared. `warnings` holds none of the scan's own."""

    fused: int
    lost: int
    problems: list[FrameProblem]
    warnings: list[str]
    errors: list[str]


def fuse(scan: Scan, volume: Volume, *, track: bool = False, shard: range | None = None) -> Run:
    """Fuses a newly opened scan, or a shard: a stretch of its selected frames, counted from 0."""
    stretch = None if shard is None else (shard.start, len(shard))
    fused, lost, problems, warnings, errors = _core.fuse(
        scan._unread.pop(), scan._options, stretch, volume._engine, track
    )
    return Run(fused, lost, [FrameProblem(*one) for one in problems], warnings, errors)
