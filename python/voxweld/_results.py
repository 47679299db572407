"""What a volume and a scanner give back."""

import os
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Matrix
from ._arrays import Array, dense

Path: TypeAlias = str | os.PathLike[str]
PatchKey: TypeAlias = tuple[int, int, int]
TrackStatus: TypeAlias = Literal[
    "started", "tracked", "degenerate", "relocalized", "lost", "no_depth"
]


@dataclass(slots=True)
class FusionResult:
    """How many pixels or points had a reading, and how many of them lay outside the depth range."""

    readings: int
    dropped: int

    @property
    def dropped_share(self) -> float:
        """From 0 to 1."""
        return self.dropped / self.readings if self.readings else 0.0


@dataclass(eq=False)
class TrackResult:
    """The outcome of tracking one frame.

    Attributes:
        status: "started" (the frame began the map, or began it anew), "tracked", "degenerate" (it
            fits, but leaves a direction free), "relocalized", "lost" or "no_depth". The last two
            are not fused.
        camera_to_world: 4x4, or None if the frame was not fused.
        inlier_share: Of the pixels that the frame and the map's view both have, those that agree.
        residual: The RMS point-to-plane distance of those inliers, in metres.
        moving_share: Of the frame's surface, what was moving, and so was left out.
    """

    status: TrackStatus
    camera_to_world: Matrix | None
    inlier_share: float
    residual: float
    fusion: FusionResult
    moving_share: float = 0.0


@dataclass(eq=False)
class Mesh:
    """A surface with shared vertices.

    Attributes:
        vertices: (V, 3) float32.
        triangles: (T, 3) int32, anticlockwise as the camera saw them.
        normals: (V, 3) float32.
        colors: (V, 3) uint8 RGB, or None if no colour was fused.
    """

    vertices: Array
    triangles: Array
    normals: Array = None
    colors: Array = None

    def save(self, path: Path) -> None:
        """Writes PLY, OBJ, STL or GLB, by the extension. The file appears whole or not at all."""
        _core.save_mesh(
            os.fspath(path),
            dense("vertices", self.vertices, np.float32, 3),
            dense("triangles", self.triangles, np.int32, 3),
            dense("normals", self.normals, np.float32, 3),
            dense("colors", self.colors, np.uint8, 3),
        )


@dataclass(eq=False)
class PointCloud:
    """Points on a surface, with `normals` and `colors` as in a Mesh."""

    points: Array
    normals: Array = None
    colors: Array = None

    def save(self, path: Path) -> None:
        """Writes PLY or PCD, by the extension. The file appears whole or not at all."""
        _core.save_cloud(
            os.fspath(path),
            dense("points", self.points, np.float32, 3),
            dense("normals", self.normals, np.float32, 3),
            dense("colors", self.colors, np.uint8, 3),
        )


@dataclass(eq=False)
class Rendering:
    """The map as a camera sees it. A pixel that meets no surface is all zeros.

    Attributes:
        depth: (H, W) float32, in metres along z.
        normals: (H, W, 3) float32, in the world's frame.
        colors: (H, W, 3) uint8 RGB, or None if no colour was fused.
    """

    depth: Array
    normals: Array
    colors: Array


@dataclass(eq=False)
class FieldSamples:
    """A field at some points. `query` gives NaN where the map has no observation.

    Attributes:
        distances: (...) float32, in metres: positive in free space.
        gradients: (..., 3) float32.
    """

    distances: Array
    gradients: Array


@dataclass(eq=False)
class ClearanceGrid:
    """Clearance in a box of cells.

    Attributes:
        distances: (X, Y, Z) float32, in metres. Cell [i, j, k] has its centre at
            `origin + cell_size * (i, j, k)`.
    """

    distances: Array
    origin: NDArray[np.float64]
    cell_size: float


@dataclass(eq=False)
class MeshUpdates:
    """What has become of the mesh. Patch (x, y, z) is the 32 voxels from 32 (x, y, z) on.

    Attributes:
        revision: The one to ask from next.
        changed: The new mesh of each patch that may have changed.
        removed: Patches that have no triangles now. Some never had any.
        starts_over: Drop every patch that you hold, since `changed` has all that there are.
    """

    revision: int
    changed: dict[PatchKey, Mesh]
    removed: list[PatchKey]
    starts_over: bool

    def apply(self, patches: dict[PatchKey, Mesh]) -> None:
        """Brings your dictionary of patches up to date."""
        if self.starts_over:
            patches.clear()
        for key in self.removed:
            patches.pop(key, None)
        patches.update(self.changed)


@dataclass(eq=False)
class OccupancyGrid:
    """A map's free space, laid out as its Voxels are. docs/robots.md has the rule.

    Attributes:
        hits: (N, 8, 8, 8) int32: the frames that had a reading in the cell.
        weights: (N, 8, 8, 8) int32: 16 for each view through the whole cell, and 1 for any other.
    """

    cell_size: float
    blocks: NDArray[np.int32]
    hits: NDArray[np.int32]
    weights: NDArray[np.int32]


@dataclass(eq=False)
class Voxels:
    """A map's whole content, exactly, in blocks of 8x8x8 voxels indexed [block, z, y, x].

    Attributes:
        blocks: (N, 3) int32: each block's x, y and z.
        sums: (N, 8, 8, 8) int32: the sum of weight times distance, in 511ths of the truncation.
        weights: (N, 8, 8, 8) int32: 64 for each full observation, so 0 means unobserved.
        colors: (N, 8, 8, 8, 4) uint16: RGB in 256ths of an 8-bit level, then its weight. Or None.
        viewpoints: (M, 4, 4): some poses that saw the map, from which relocalisation starts.
        world: Names the world frame: 0 for given poses, 1 for unknown, else a tracked one.
        removable: Fingerprints of the frames that `remove` can take out. Empty it if you change
            the voxels.
        free_space: None if the map keeps none.
        origin: As Volume takes it.
    """

    voxel_size: float
    truncation: float
    blocks: NDArray[np.int32]
    sums: NDArray[np.int32]
    weights: NDArray[np.int32]
    colors: NDArray[np.uint16] | None = None
    viewpoints: Matrix | None = None
    world: int = 0
    removable: tuple[int, ...] = ()
    free_space: OccupancyGrid | None = None
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)

    def distances(self) -> NDArray[np.float64]:
        """(N, 8, 8, 8): metres, positive in free space, and NaN where unobserved."""
        weights = np.where(self.weights > 0, self.weights, np.nan)
        return np.asarray(self.sums / weights * (self.truncation / _core.DISTANCE_STEPS))

    def centers(self) -> NDArray[np.float64]:
        """(N, 8, 8, 8, 3): each voxel's centre, as x, y and z in metres."""
        within = np.moveaxis(np.indices((_core.BLOCK_SIDE,) * 3)[::-1], 0, -1)
        corners = self.blocks[:, None, None, None] * _core.BLOCK_SIDE
        return np.asarray((corners + within + 0.5) * self.voxel_size)
