"""The extension module, built from python/src. It is no part of the public interface."""

import enum
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

VERSION: str
BLOCK_SIDE: int
DISTANCE_STEPS: int
FUSION_CARVES: bool
SCANNER_CARVES: bool
MIN_WEIGHT: float
MIN_COMPONENT: int

class Pose:
    def matrix(self) -> list[float]: ...

class Intrinsics: ...

class Frame:
    def __init__(
        self, arguments: dict[str, object], pose_name: str, pose: object, stream: int, /
    ) -> None: ...

class VolumeOptions:
    voxel_size: float
    truncation: float | None
    min_depth: float
    max_depth: float
    device: str
    threads: int
    max_memory: int
    same_world: bool

class Volume:
    def __init__(self, options: VolumeOptions, /) -> None: ...
    def options(self) -> VolumeOptions: ...
    def device_note(self) -> str: ...
    def block_count(self) -> int: ...
    def memory_bytes(self) -> int: ...
    def integrate(self, frames: Sequence[Frame], carve: bool, /) -> tuple[int, int]: ...
    def remove(self, frames: Sequence[Frame], /) -> tuple[int, int]: ...
    def raycast(
        self, intrinsics: Intrinsics, width: int, height: int, pose: Pose, gpu: int, /
    ) -> tuple[Any, Any, Any]: ...
    def query(self, points: object, stream: int, /) -> tuple[Any, Any]: ...
    def extract_mesh(
        self, min_weight: float, min_component: int, gpu: int, /
    ) -> tuple[Any, Any, Any, Any]: ...
    def export_voxels(self) -> tuple[Any, Any, Any, list[Pose], int, list[int]]: ...
    def import_voxels(
        self,
        voxel_size: float,
        truncation: float,
        blocks: NDArray[Any],
        voxels: NDArray[Any],
        colors: NDArray[Any],
        viewpoints: Sequence[Pose],
        world: int,
        removable: Sequence[int],
        /,
    ) -> None: ...
    def merge(self, other: Volume, /) -> None: ...
    def save(self, file: str, /) -> None: ...
    @staticmethod
    def load(file: str, options: VolumeOptions, /) -> Volume: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(data: bytes, options: VolumeOptions, /) -> Volume: ...

class Scanner:
    def __init__(self, volume: Volume, carve: bool, /) -> None: ...
    def track(self, frame: Frame, /) -> tuple[Any, Pose | None, float, float, float, int, int]: ...

class PoseUse(enum.Enum):
    automatic = 0
    required = 1
    optional = 2

class ScanOptions:
    depth_scale: float | None
    poses_file: str
    poses: Any
    color: bool
    masks: bool
    check: bool
    strict: bool
    threads: int
    intrinsics: Intrinsics | None
    def set_pose_convention(self, words: str, /) -> None: ...
    def set_frames(self, start: int, stop: int | None, step: int, /) -> None: ...

class Scan:
    @staticmethod
    def open(folder: str, options: ScanOptions, /) -> Scan: ...
    def info(self) -> tuple[Any, ...]: ...
    def next(self) -> tuple[Any, ...] | None: ...
    def problems(self, first: int, /) -> list[tuple[int, str, str, bool]]: ...

def check_frames(frames: list[Frame], convention: str | None, /) -> tuple[Any, ...]: ...
def fuse(
    scan: Scan,
    options: ScanOptions,
    stretch: tuple[int, int] | None,
    volume: Volume,
    track: bool,
    /,
) -> tuple[int, int, list[tuple[int, str, str, bool]], list[str], list[str]]: ...
def save_mesh(
    file: str,
    vertices: NDArray[Any],
    triangles: NDArray[Any],
    normals: NDArray[Any],
    colors: NDArray[Any],
    /,
) -> None: ...
def save_cloud(
    file: str, points: NDArray[Any], normals: NDArray[Any], colors: NDArray[Any], /
) -> None: ...
def to_pose(name: str, matrix: NDArray[Any], /) -> Pose: ...
def to_intrinsics(name: str, matrix: NDArray[Any], /) -> Intrinsics: ...
def release_threads() -> None: ...
def devices() -> dict[str, str]: ...
def run_command(arguments: Sequence[bytes], /) -> int: ...
