"""Tracking with loop closure."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _core
from ._arguments import Matrix, count, pose_matrix
from ._arrays import Array, Inputs
from ._frames import FrameArguments, gather, takes_frame_arguments, to_frame
from ._results import Path, TrackResult
from ._scanner import checked_volume, track_result
from ._volume import Volume

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(eq=False)
class Segment:
    """Frames that were tracked, but never met the rest. They have a world of their own.

    Attributes:
        volume: Their map.
        poses: As from Slam.poses().
    """

    volume: Volume
    poses: list[Matrix | None]


def _matrices(poses: Iterable[_core.Pose | None]) -> list[Matrix | None]:
    return [None if pose is None else pose_matrix(pose) for pose in poses]


class Slam:
    """Tracks a live camera like a Scanner, and also closes loops.

    It keeps every frame, and moves those in the map whose poses have been corrected.

    Args:
        volume: By default a new one. It can be read at any time, but nothing else may change it
            until finish(). If it holds a map, the frames join that once they show a place in it.
        frame_memory: The most bytes of compressed frames that stay in memory.
        spill_folder: The rest go to a nameless file here. By default the system's folder for
            temporary files.
    """

    def __init__(
        self,
        volume: Volume | None = None,
        *,
        frame_memory: int = _core.FRAME_MEMORY,
        spill_folder: Path | None = None,
    ) -> None:
        self._volume = Volume() if volume is None else checked_volume(volume)
        self._engine = _core.Slam(
            self._volume._engine,
            count("frame_memory", frame_memory, 2**63),
            "" if spill_folder is None else os.fspath(spill_folder),
        )

    @property
    def volume(self) -> Volume:
        """The map that the frames go into."""
        return self._volume

    @takes_frame_arguments
    def track(
        self,
        depth: Array,
        intrinsics: Array = None,
        *,
        odometry: Array = None,
        **frame: "Unpack[FrameArguments]",
    ) -> TrackResult:
        """As Scanner.track. A frame that is "lost" may still get a pose later.

        Args:
            odometry: The frame's camera_to_world by a phone or a robot, which every frame has or
                none has. In an empty volume the path is then in its world.
        """
        arguments = gather("track", depth, intrinsics, frame)
        inputs = Inputs(self._volume._gpu, self._volume._unchecked)
        result = track_result(self._engine.track(to_frame(arguments, inputs, "odometry", odometry)))
        self._volume._review(arguments, inputs, result.fusion)
        return result

    def poses(self) -> list[Matrix | None]:
        """The best estimate so far of each frame's camera_to_world, or None, in their order."""
        return _matrices(self._engine.poses())

    def finish(self) -> list[Segment]:
        """Ends the scan: solves for all poses, and fuses the frames anew, without what moved.

        Returns:
            The segments that are not in the volume, the largest first.
        """
        segments = []
        for engine, poses in self._engine.finish():
            volume = Volume.__new__(Volume)
            volume._adopt(engine, engine.options())
            volume._settings = self._volume._settings
            segments.append(Segment(volume, _matrices(poses)))
        return segments
