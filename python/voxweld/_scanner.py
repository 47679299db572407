"""Tracking."""

from typing import TYPE_CHECKING

from . import _core
from ._arguments import pose_matrix
from ._arrays import Array, Inputs
from ._frames import FrameArguments, gather, takes_frame_arguments, to_frame
from ._results import FusionResult, TrackResult
from ._volume import Volume

if TYPE_CHECKING:
    from typing_extensions import Unpack


def checked_volume(volume: object) -> Volume:
    if not isinstance(volume, Volume):
        raise TypeError(f"volume is a {type(volume).__name__}, but must be a voxweld.Volume")
    return volume


def track_result(fields: "_core._Tracked") -> TrackResult:
    status, pose, inlier_share, residual, moving_share, readings, dropped = fields
    matrix = None if pose is None else pose_matrix(pose)
    fusion = FusionResult(readings, dropped)
    return TrackResult(status, matrix, inlier_share, residual, fusion, moving_share)


class Scanner:
    """Tracks a moving camera against a volume, and fuses its frames there.

    In an empty volume the first frame is at the identity. In any other, the scanner first finds
    its place.

    Args:
        carve: Fades what later frames see through, so that passers-by leave no ghosts.
    """

    def __init__(self, volume: Volume, *, carve: bool = _core.SCANNER_CARVES) -> None:
        self._volume = checked_volume(volume)
        self._engine = _core.Scanner(volume._engine, bool(carve))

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
        hint: Array = None,
        **frame: "Unpack[FrameArguments]",
    ) -> TrackResult:
        """Finds the next frame's pose, and fuses it. Losing the camera is a status, not an error.

        The arguments are those of Volume.integrate. A ScanFrame's own pose is not used.

        Args:
            hint: A guess at camera_to_world, as from odometry. It replaces the motion prior,
                and rules out poses that are far from it.
        """
        arguments = gather("track", depth, intrinsics, frame)
        inputs = Inputs(self._volume._gpu, self._volume._unchecked)
        result = track_result(self._engine.track(to_frame(arguments, inputs, "hint", hint)))
        self._volume._review(arguments, inputs, result.fusion)
        return result
