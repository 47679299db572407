"""A RealSense camera's newest frames."""

import io
import json
import os
import struct
from typing import Any

import numpy as np
import pyrealsense2 as rs
from PIL import Image

from . import Service
from .images import npy

_WAIT_MILLISECONDS = 100
_PATIENCE_SECONDS = 5


def _lens(profile: Any) -> dict[str, Any]:
    k = profile.as_video_stream_profile().get_intrinsics()
    # The library projects alike by all three of its forms of Brown and Conrady's model.
    if any(k.coeffs) and "brown_conrady" not in k.model.name:
        raise ValueError(f"its lens has the model {k.model.name}, which is not read")
    return {"width": k.width, "height": k.height, "lens": [k.fx, k.fy, k.ppx, k.ppy, *k.coeffs]}


def _config(device: str, with_color: bool) -> Any:
    config = rs.config()
    if os.path.isfile(device):
        config.enable_device_from_file(device, repeat_playback=False)
    elif device:
        config.enable_device(device)
    # At any rate. Without that argument the format would pass for a stream's index.
    config.enable_stream(rs.stream.depth, rs.format.z16, 0)
    if with_color:
        config.enable_stream(rs.stream.color, rs.format.rgb8, 0)
    return config


class Camera:
    def __init__(self, device: str, with_color: bool) -> None:
        self._pipeline = rs.pipeline()
        wanted = (_config(device, color) for color in dict.fromkeys([with_color, False]))
        config = next((one for one in wanted if one.can_resolve(self._pipeline)), None)
        if config is None:
            raise ValueError(
                "it is neither a connected camera's serial number nor a recording with depth"
                if device
                else "no RealSense camera is connected, or another program is using it"
            )
        self._profile = self._pipeline.start(config)
        self._device = self._profile.get_device()
        self._last_number: int | None = None

    def describe(self) -> bytes:
        streams = {one.stream_type(): one for one in self._profile.get_streams()}
        depth, name = streams[rs.stream.depth], rs.camera_info.name
        camera = {
            "name": self._device.get_info(name) if self._device.supports(name) else "RealSense",
            "depth": _lens(depth),
            # It is a float32 in the library.
            "depth_scale": float(f"{1 / self._device.first_depth_sensor().get_depth_scale():.6g}"),
        }
        if color := streams.get(rs.stream.color):
            motion, matrix = depth.get_extrinsics_to(color), np.eye(4)
            matrix[:3, :3] = np.reshape(motion.rotation, (3, 3)).T
            matrix[:3, 3] = motion.translation
            camera |= {"color": _lens(color), "depth_to_color": matrix.ravel().tolist()}
        return json.dumps(camera).encode()

    def _newest(self) -> Any:
        """The pipeline keeps one set of frames, and drops the others. None at a recording's end."""
        for _ in range(1000 * _PATIENCE_SECONDS // _WAIT_MILLISECONDS):
            has_come, frames = self._pipeline.try_wait_for_frames(_WAIT_MILLISECONDS)
            # A set comes whenever either of its images is new.
            if has_come and frames.get_depth_frame().frame_number != self._last_number:
                return frames
            if not has_come and self._has_played_out():
                return None
        raise ValueError(f"the camera sent nothing for {_PATIENCE_SECONDS} s")

    def _has_played_out(self) -> bool:
        if not self._device.is_playback():
            return False
        return bool(self._device.as_playback().current_status() == rs.playback_status.stopped)

    def next(self) -> bytes:
        """Seconds, the frames dropped before it, the size of its depth, and then the images."""
        if (frames := self._newest()) is None:
            return b""
        depth, photo = frames.get_depth_frame(), io.BytesIO()
        last, self._last_number = self._last_number, depth.frame_number
        dropped = 0 if last is None else max(depth.frame_number - last - 1, 0)
        if color := frames.get_color_frame():
            Image.fromarray(np.asarray(color.get_data())).save(photo, "JPEG", quality=92)
        pixels = npy(np.asarray(depth.get_data()))
        head = struct.pack("dQQ", depth.timestamp / 1000, dropped, len(pixels))
        return head + pixels + photo.getvalue()


def read(device: str, color: str) -> Service:
    camera = Camera(device, bool(color))
    return Service("camera", {"camera.json": camera.describe, "next": camera.next})
