"""A bag's messages, and the images in them."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from .images import npy, ppm

_DEPTH_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
#: The bytes of a pixel, and those of them that are red, green and blue.
_COLOR_TYPES = {
    "rgb8": (3, slice(0, 3)),
    "rgba8": (4, slice(0, 3)),
    "bgr8": (3, slice(2, None, -1)),
    "bgra8": (4, slice(2, None, -1)),
}
#: After damage, reading goes on this share of the bag later.
_LEAP = 0.001


class Bag:
    def __init__(self, path: str) -> None:
        # ROS 2's early bags do not define their messages.
        self._reader = AnyReader([Path(path)], default_typestore=get_typestore(Stores.LATEST))
        self._reader.open()
        self.was_damaged = False

    def topics(self, *types: str) -> list[str]:
        connections = self._reader.connections
        found = {c.topic for c in connections if c.msgtype.rpartition("/")[2] in types}
        return sorted(found)

    def messages(self, *topics: str, start: int | None = None) -> Iterator[tuple[str, int, Any]]:
        """Topic, nanoseconds of recording, and the message or, if it is damaged, None."""
        connections = [c for c in self._reader.connections if c.topic in topics]
        time = start or self._reader.start_time
        while connections and time <= self._reader.end_time:
            try:
                for connection, time, data in self._reader.messages(connections, start=start):
                    try:
                        message = self._reader.deserialize(data, connection.msgtype)
                    except Exception:
                        message = None
                    yield connection.topic, time, message
                return
            except Exception:
                self.was_damaged = True
                start = time = time + max(1, int(_LEAP * self._reader.duration))

    def first(self, topic: str) -> Any:
        return next((one for _, _, one in self.messages(topic) if one is not None), None)


def nanoseconds(message: Any) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def encoding(image: Any) -> str:
    return str(image.format if hasattr(image, "format") else image.encoding).lower()


def is_depth(image: Any) -> bool:
    return "depth" in encoding(image) or encoding(image).partition(";")[0] in _DEPTH_TYPES


def is_color(image: Any) -> bool:
    is_compressed = hasattr(image, "format") and "mono" not in encoding(image)
    return encoding(image) in _COLOR_TYPES or (is_compressed and not is_depth(image))


def _rows(image: Any, pixel_bytes: int) -> Any:
    """Without their padding."""
    size = image.height * image.step
    if len(image.data) < size or image.step < image.width * pixel_bytes:
        raise ValueError("the message has fewer bytes than its image needs")
    return image.data[:size].reshape(image.height, image.step)[:, : image.width * pixel_bytes]


def image_file(image: Any) -> bytes:
    if image is None:
        raise ValueError("the message is damaged")
    kind = encoding(image)
    if kind in _DEPTH_TYPES:
        dtype = np.dtype((">" if image.is_bigendian else "<") + _DEPTH_TYPES[kind])
        return npy(np.ascontiguousarray(_rows(image, dtype.itemsize)).view(dtype))
    if kind in _COLOR_TYPES:
        size, rgb = _COLOR_TYPES[kind]
        return ppm(_rows(image, size).reshape(image.height, image.width, size)[..., rgb])
    if not hasattr(image, "format") or "rvl" in kind:
        raise ValueError(f"images of the encoding {kind!r} are not read")
    data: bytes = image.data.tobytes()
    if "compresseddepth" not in kind or data.startswith(b"\x89PNG"):
        return data
    if not kind.startswith("32fc1"):
        return data[12:]
    # The PNG holds inverse depth, by the header's two numbers.
    factor, offset = struct.unpack_from("<2f", data, 4)
    inverse = np.asarray(Image.open(io.BytesIO(data[12:]), formats=["PNG"]), np.float32)
    return npy(np.divide(factor, inverse - offset, out=np.zeros_like(inverse), where=inverse > 0))
