"""The part of Volume that robots use. docs/robots.md is the guide."""

import math
import os
import warnings
from typing import Literal, TypeAlias

import numpy as np

from . import _core
from ._arguments import Matrix, count, number, pose_matrix
from ._arrays import (
    Array,
    Inputs,
    Output,
    as_points,
    library_of,
    numbers,
    result_gpu,
    to_host,
    wrap,
)
from ._errors import FusionWarning
from ._results import ClearanceGrid, FieldSamples, FusionResult, Mesh, MeshUpdates, Path

Unknown: TypeAlias = Literal["occupied", "free"]


def _is_free(unknown: Unknown) -> bool:
    if unknown not in ("occupied", "free"):
        raise ValueError(f"unknown is {unknown!r}, but must be 'occupied' or 'free'")
    return unknown == "free"


def _point(name: str, value: Array) -> list[float]:
    return [float(coordinate) for coordinate in numbers(name, value, (3,))]


class _SharedPoints:
    """Points of shape (..., 3), as the engine takes them."""

    def __init__(self, points: Array, gpu: int) -> None:
        self.output = library_of(points)
        points = as_points(points)
        self.shape = tuple(points.shape[:-1])
        inputs = Inputs(gpu)
        self.arguments = inputs.share("points", points.reshape(-1, 3)), inputs.stream

    def shaped(self, result: object, *axes: int) -> Array:
        return wrap(result, self.output).reshape((*self.shape, *axes))

    def samples(self, distances: object, gradients: object) -> FieldSamples:
        return FieldSamples(self.shaped(distances), self.shaped(gradients, 3))


class LiveMap:
    _engine: _core.Volume
    _options: _core.VolumeOptions
    _gpu: int

    def query(self, points: Array) -> FieldSamples:
        """Distance and gradient at points of shape (..., 3), as arrays of their kind and device."""
        shared = _SharedPoints(points, self._gpu)
        return shared.samples(*self._engine.query(*shared.arguments))

    def occupancy(self, points: Array) -> Array:
        """-1 for unknown, 0 for free and 1 for occupied, as int8, at points as in `query`."""
        shared = _SharedPoints(points, self._gpu)
        return shared.shaped(self._engine.occupancy(*shared.arguments))

    def clearance(
        self,
        points: Array,
        *,
        max_distance: float = _core.MAX_CLEARANCE,
        unknown: Unknown = "occupied",
    ) -> FieldSamples:
        """The distance to the nearest obstacle, and its gradient, at points as in `query`.

        Many points in one call cost little more than one.

        Args:
            max_distance: Greater distances are given as this one. It is at most 512 cells.
            unknown: What space counts as that nothing has seen.
        """
        shared = _SharedPoints(points, self._gpu)
        reach = number("max_distance", max_distance)
        return shared.samples(*self._engine.clearance(*shared.arguments, reach, _is_free(unknown)))

    def clearance_grid(
        self,
        low: Array,
        high: Array,
        *,
        max_distance: float = _core.MAX_CLEARANCE,
        unknown: Unknown = "occupied",
        output: Output = "numpy",
    ) -> ClearanceGrid:
        """As `clearance`, at the cells whose centres lie between two corners."""
        distances, origin = self._engine.clearance_grid(
            _point("low", low),
            _point("high", high),
            number("max_distance", max_distance),
            _is_free(unknown),
            result_gpu(output, self._gpu),
        )
        by_xyz = wrap(distances, output).swapaxes(0, 2)
        return ClearanceGrid(by_xyz, np.array(origin), self._options.free_space)

    def save_floor_plan(
        self, path: Path, *, heights: Array = _core.PLAN_HEIGHTS, up: Array = None
    ) -> Matrix:
        """Writes the map that ROS's map server loads: a .yaml file, with NAME.pgm beside it.

        Args:
            heights: Above the floor. What lies between the two is in the way.
            up: A direction in the map's world. By default the surfaces and the cameras tell it.

        Returns:
            What takes the map's world to the plan's. A world with z up keeps its x and y.
        """
        least, most = numbers("heights", heights, (2,))
        direction = None if up is None else _point("up", up)
        return pose_matrix(self._engine.save_floor_plan(os.fspath(path), least, most, direction))

    def mesh_updates(
        self, since: int = 0, *, min_weight: float = _core.MIN_WEIGHT, output: Output = "numpy"
    ) -> MeshUpdates:
        """The patches that changed or went since a revision. Together, all are the whole mesh.

        On a GPU, the patches of one call share their memory. The options are extract_mesh's.
        """
        revision, starts_over, changed, removed = self._engine.mesh_updates(
            count("since", since, 2**63),
            number("min_weight", min_weight),
            result_gpu(output, self._gpu),
        )
        meshes = {tuple(key): Mesh(*(wrap(part, output) for part in mesh)) for key, mesh in changed}
        return MeshUpdates(revision, meshes, [tuple(key) for key in removed], starts_over)

    def erase(
        self,
        box: Array = None,
        *,
        center: Array = None,
        radius: float | None = None,
        outside: bool = False,
    ) -> None:
        """Forgets a region, and reuses its memory. What was fused before cannot be removed after.

        Args:
            box: Its low and its high corner, which may be infinite.
            center: With `radius`, a ball. With a box too, the region is what they share.
            outside: Keeps the region, and forgets the rest, as a rolling map does.
        """
        if (center is None) != (radius is None) or (box is None and center is None):
            raise TypeError("erase() takes a box, or a center and a radius")
        corners = [[-math.inf] * 3, [math.inf] * 3] if box is None else numbers("box", box, (2, 3))
        self._engine.erase(
            _point("box", corners[0]),
            _point("box", corners[1]),
            [0, 0, 0] if center is None else _point("center", center),
            math.inf if radius is None else number("radius", radius),
            bool(outside),
        )

    def integrate_points(
        self, points: Array, sensor_to_world: Array, *, carve: bool = _core.FUSION_CARVES
    ) -> FusionResult:
        """Fuses a LiDAR's scan. `min_depth` and `max_depth` limit its range.

        Gives a FusionWarning if there is no reading, or most lie outside that range.

        Args:
            points: (..., 3), in the sensor's frame. A fourth value, such as KITTI's intensity, is
                passed over. Zeros and NaN are no reading.
            sensor_to_world: A rigid 4x4 or 3x4 matrix.
            carve: Fades the occupied cells that beams pass through. The surface stays.
        """
        result = self._fuse_points(points, sensor_to_world, bool(carve), remove=False)
        if 2 * result.dropped >= result.readings:
            warnings.warn(
                "most points are zeros or NaN, or too far or too near; give them in the sensor's "
                "frame, and set min_depth or max_depth to suit the scene",
                FusionWarning,
                stacklevel=2,
            )
        return result

    def remove_points(self, points: Array, sensor_to_world: Array) -> FusionResult:
        """Undoes `integrate_points` with the same arguments, as `remove` undoes `integrate`."""
        return self._fuse_points(points, sensor_to_world, carve=False, remove=True)

    def _fuse_points(self, points: Array, pose: Array, carve: bool, remove: bool) -> FusionResult:
        if tuple(getattr(points, "shape", ())[-1:]) == (4,):
            points = points[..., :3]
        rigid = _core.to_pose("sensor_to_world", to_host("sensor_to_world", pose))
        shared = _SharedPoints(points, self._gpu)
        return FusionResult(*self._engine.fuse_points(*shared.arguments, rigid, carve, remove))
