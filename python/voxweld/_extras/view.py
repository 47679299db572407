"""Draws a run with Rerun. src/job/live_view.cpp writes the messages."""

import json
import os
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
import rerun as rr

from . import Service

#: Only the last piece of the path is drawn again as it grows.
_PIECE = 256
_PATH_COLOR, _LOOP_COLOR = (255, 170, 0), (255, 40, 160)
_CLOSING_SECONDS = 20


class View:
    def __init__(self, opens_window: bool, file: str) -> None:
        self._stream = rr.RecordingStream("voxweld")
        sinks: list[Any] = [rr.FileSink(file)] if file else []
        if opens_window:
            if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
                raise ValueError("there is no display; record the run, and open that elsewhere")
            self._stream.spawn(connect=False, hide_welcome_screen=True)
            sinks.append(rr.GrpcSink())
        self._stream.set_sinks(*sinks)
        self._stream.set_time("frame", sequence=0)
        self._frame = 0
        self._status = ""
        self._camera: list[float] = []
        self._path: list[list[float]] = []
        self._mesh = "world/preview"
        self._patches: set[str] = set()

    def news(self, message: dict[str, Any]) -> None:
        if message.get("starts_over"):
            self._draw_path([], [])
        camera = message.get("camera", self._camera)
        if camera != self._camera:
            self._camera = camera
            lens = {"focal_length": camera[2:4], "principal_point": camera[4:]}
            self._stream.log("world/camera", rr.Pinhole(resolution=camera[:2], **lens))
        drawn = len(self._path)
        for self._frame, status, pose in message.get("steps", ()):
            self._stream.set_time("frame", sequence=self._frame)
            if status != self._status:
                self._status = status
                level = "WARN" if pose is None or status == "degenerate" else "INFO"
                self._stream.log("status", rr.TextLog(status, level=level))
            if pose is not None:
                self._stream.log("world/camera", _transform(pose))
                self._path.append(pose[3:12:4])
        self._draw_pieces(drawn)
        if "path" in message:
            self._draw_path(message["path"], message["loops"])

    def _draw_pieces(self, first_point: int) -> None:
        if first_point == len(self._path):
            return
        for piece in range(first_point // _PIECE, (len(self._path) - 1) // _PIECE + 1):
            points = self._path[max(piece * _PIECE - 1, 0) : (piece + 1) * _PIECE]
            self._stream.log(f"world/path/{piece}", _lines([points], _PATH_COLOR))

    def _draw_path(self, path: list[Any], loops: list[list[int]]) -> None:
        self._path = [point for point in path if point is not None]
        self._stream.log("world/path", rr.Clear(recursive=True))
        self._draw_pieces(0)
        ends = [[path[earlier], path[later]] for earlier, later in loops]
        self._stream.log("world/loops", _lines([e for e in ends if None not in e], _LOOP_COLOR))

    def patch(self, payload: bytes) -> bytes:
        x, y, z, vertices, triangles = struct.unpack_from("5i", payload)
        name = f"{self._mesh}/{x}_{y}_{z}"
        if not triangles:
            if name in self._patches:
                self._stream.log(name, rr.Clear(recursive=False))
            return b""
        self._patches.add(name)
        words = np.frombuffer(payload, np.float32, 6 * vertices + 3 * triangles, 20).reshape(-1, 3)
        colors = np.frombuffer(payload, np.uint8, offset=20 + words.nbytes).reshape(-1, 3)
        mesh = rr.Mesh3D(
            vertex_positions=words[:vertices],
            vertex_normals=words[vertices : 2 * vertices],
            triangle_indices=words[2 * vertices :].view(np.uint32),
            vertex_colors=colors if len(colors) else None,
        )
        self._stream.log(name, mesh)
        return b""

    def clear_mesh(self, _: object) -> None:
        for name in self._patches:
            self._stream.log(name, rr.Clear(recursive=False))
        self._patches.clear()

    def result(self, message: dict[str, Any]) -> None:
        self._stream.set_time("frame", sequence=self._frame + 1)
        self._stream.log("status", rr.TextLog("finished", level="INFO"))
        self._stream.log("world/camera", rr.Clear(recursive=False))
        self._stream.log("world/preview", rr.Clear(recursive=True))
        self._mesh = "world/mesh"
        self._patches.clear()
        self._stream.log("world/mesh", _transform(message["world_from_mesh"]))

    def close(self, _: object) -> None:
        self._stream.flush(timeout_sec=_CLOSING_SECONDS)
        self._stream.disconnect()


def _transform(numbers: list[float]) -> Any:
    matrix = np.reshape(numbers, (4, 4))
    return rr.Transform3D(translation=matrix[:3, 3], mat3x3=matrix[:3, :3])


def _lines(strips: list[Any], color: tuple[int, int, int]) -> Any:
    return rr.LineStrips3D(strips, colors=color, radii=rr.Radius.ui_points(1.5))


def _from_json(action: Callable[[Any], None]) -> Callable[[bytes], bytes]:
    def act(payload: bytes) -> bytes:
        action(json.loads(payload))
        return b""

    return act


def read(window: str, file: str) -> Service:
    view = View(bool(window), file)
    actions = {
        f.__name__: _from_json(f) for f in (view.news, view.clear_mesh, view.result, view.close)
    }
    return Service("view", actions={"patch": view.patch, **actions})
