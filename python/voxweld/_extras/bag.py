"""A ROS 1, ROS 2 or MCAP bag, RealSense's included, as a folder of frames with their times."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from . import Service
from .clouds import cloud_file
from .cursor import Cursor
from .tf import LINK_FROM_OPTICAL, Tree, matrix_of, numbers_of
from .topics import Bag, encoding, image_file, is_color, is_depth, nanoseconds

_WORLD_FRAMES = ("map", "odom", "world", "earth", "camera_init")


class Stream:
    """One topic's images or clouds. `stamps` are in nanoseconds, and all differ."""

    def __init__(self, path: str, topic: str) -> None:
        self.topic, self._bag = topic, Bag(path)
        self._recorded: list[int] = []
        self.stamps: list[int] = []
        delay = 0
        for _, time, message in self._bag.messages(topic):
            delay = delay if message is None else time - nanoseconds(message)
            self._recorded.append(time)
            self.stamps.append(time - delay)
        self.was_damaged = self._bag.was_damaged
        # Some programs stamp nothing.
        if 2 * len(set(self.stamps)) <= len(self.stamps):
            self.stamps = self._recorded
        self._cursor = Cursor(self._begin)

    def _begin(self, wanted: int) -> Iterator[tuple[int, Any]]:
        number = -1
        for _, time, message in self._bag.messages(self.topic, start=self._recorded[wanted]):
            number = max(number + 1, bisect_left(self._recorded, time))
            yield number, message

    def files(
        self, folder: str, encode: Callable[[Any], bytes] = image_file, suffix: str = "png"
    ) -> dict[str, Callable[[], bytes]]:
        def read(number: int) -> bytes:
            return encode(self._cursor[number])

        # The engine goes by an image's first bytes, not by its name.
        return {
            f"{folder}/{_seconds(stamp)}.{suffix}": partial(read, number)
            for number, stamp in enumerate(self.stamps)
        }


def _seconds(stamp: int) -> str:
    return f"{stamp // 10**9}.{stamp % 10**9:09}"


def _kinship(topic: str, other: str) -> int:
    """How many letters they begin with alike."""
    pairs = enumerate(zip(topic, other, strict=False))
    return next((i for i, (ours, theirs) in pairs if ours != theirs), min(len(topic), len(other)))


def _choose(
    noun: str, asked: str, fitting: list[str], images: dict[str, Any], notes: list[str]
) -> str:
    """`fitting` has the likeliest first."""
    if asked:
        if found := [topic for topic in images if topic.strip("/") == asked.strip("/")]:
            return found[0]
        raise ValueError(f"it has no images on {asked}; it has them on: {', '.join(images)}")
    if len(fitting) > 1:
        notes.append(f"{noun} is from {fitting[0]}; to take {' or '.join(fitting[1:])}, name that")
    return fitting[0] if fitting else ""


def _camera(bag: Bag, topic: str, image: Any) -> dict[str, Any] | None:
    def rank(item: tuple[str, Any]) -> tuple[int, bool]:
        return _kinship(item[0], topic), item[1].header.frame_id == image.header.frame_id

    infos = {name: one for name in bag.topics("CameraInfo") if (one := bag.first(name))}
    if not infos:
        return None
    name, info = max(infos.items(), key=rank)
    is_beside = topic.startswith(name.removesuffix("camera_info").removesuffix("info/"))
    if not is_beside and info.header.frame_id != image.header.frame_id:
        return None
    # ROS 1 has capitals.
    k, d, p = (getattr(info, key if hasattr(info, key) else key.upper()) for key in "kdp")
    if "rect" in topic and p[0] > 0:
        k, d = p.reshape(3, 4)[:, :3].ravel(), d[:0]
    camera = {"K": k.tolist(), "width": info.width, "height": info.height}
    is_bent = d.any() or (len(d) > 0 and "equi" in info.distortion_model)
    return camera | (
        {"D": d.tolist(), "distortion_model": info.distortion_model} if is_bent else {}
    )


def _realsense_offset(bag: Bag, depth: str, color: str) -> Any:
    """Each of its streams has the motion from a common frame to its own."""
    motions = [
        matrix_of(numbers_of(bag.first(topic)))
        for images in (depth, color)
        for topic in bag.topics("Transform")
        if topic.startswith(images.removesuffix("image/data") + "tf/")
    ]
    return motions[1] @ np.linalg.inv(motions[0]) if len(motions) == 2 else None


class Camera:
    """A stream with its calibration, and its optical frame in the tree."""

    def __init__(self, path: str, bag: Bag, tree: Tree, topic: str, image: Any) -> None:
        self.stream = Stream(path, topic)
        self.settings = _camera(bag, topic, image)
        self.frame = image.header.frame_id.strip("/")
        self.from_optical = LINK_FROM_OPTICAL if tree.is_link(self.frame) else np.eye(4)


def _add_color(recording: Service, bag: Bag, tree: Tree, depth: Camera, color: Camera) -> None:
    offset = _realsense_offset(bag, depth.stream.topic, color.stream.topic)
    if offset is None and tree.are_joined(depth.frame, color.frame):
        middle = depth.stream.stamps[len(depth.stream.stamps) // 2] / 1e9
        motion = tree.motion(depth.frame, color.frame, middle)
        offset = color.from_optical.T @ motion @ depth.from_optical
    if color.settings and offset is not None and np.isfinite(offset).all():
        settings = color.settings | {"depth_to_color": offset.tolist()}
        recording.add("color_camera.json", json.dumps(settings))
    elif color.frame != depth.frame and color.settings != depth.settings:
        lack = (
            f"no tf joins {color.frame!r} to {depth.frame!r}" if color.settings else "no CameraInfo"
        )
        recording.warnings.append(f"colour is not used: {color.stream.topic}: {lack}")
        return
    recording.files |= color.stream.files("color")


def _add_poses(
    recording: Service, bag: Bag, tree: Tree, stream: Stream, frame: str, mount: Any
) -> None:
    stamps = stream.stamps
    source, path = tree.path(frame, [stamp / 1e9 for stamp in stamps])
    rows = [
        " ".join([_seconds(stamp), *map(repr, (pose @ mount)[:3].ravel().tolist())])
        for stamp, pose in zip(stamps, path, strict=False)
        if np.isfinite(pose).all()
    ]
    if rows:
        recording.add("poses.txt", "\n".join(rows))
        recording.kind = f"{stream.topic}, with poses from {source}, in a bag"
    elif source:
        recording.warnings.append(f"{source} has no pose at the times of {stream.topic}")
    elif tree.odometry or any(edge.moves for edge in tree.edges.values()):
        recording.warnings.append(f"the bag's poses are not used: no tf leads to {frame!r}")
    elif others := bag.topics("PoseStamped", "PoseWithCovarianceStamped"):
        recording.warnings.append(f"{others[0]} is not used, as it does not say what it places")
    if bag.was_damaged or stream.was_damaged:
        recording.warnings.append("a part of the bag is damaged, and its messages are left out")


def _read_clouds(path: str, bag: Bag, topic: str, frame: str, notes: list[str]) -> Service:
    if frame in _WORLD_FRAMES:
        raise ValueError(
            f"the clouds on {topic} are in {frame!r}, but must be in their sensor's frame"
        )
    stream = Stream(path, topic)
    recording = Service(f"{topic}, in a bag", stream.files("lidar", cloud_file, "pcd"), notes)
    _add_poses(recording, bag, Tree(bag), stream, frame, np.eye(4))
    return recording


def read(path: str, depth_topic: str, color_topic: str) -> Service:
    bag, notes = Bag(path), list[str]()
    images = {t: one for t in bag.topics("Image", "CompressedImage") if (one := bag.first(t))}
    depths = [topic for topic, image in images.items() if is_depth(image)]
    # Infrared and confidences have 16 bits too.
    depths = [topic for topic in depths if "depth" in topic.lower()] or depths
    depths.sort(key=lambda topic: ("compressed" in topic, "aligned" not in topic, topic))
    clouds = {t: one for t in bag.topics("PointCloud2") if (one := bag.first(t))}
    frames = {topic: cloud.header.frame_id.strip("/") for topic, cloud in clouds.items()}
    sensors = sorted(clouds, key=lambda topic: frames[topic] in _WORLD_FRAMES)
    depth_topic = _choose("depth", depth_topic, depths or sensors, images | clouds, notes)
    if depth_topic in clouds:
        return _read_clouds(path, bag, depth_topic, frames[depth_topic], notes)
    if not depth_topic:
        found = [f"{topic} ({encoding(image)})" for topic, image in images.items()]
        raise ValueError(f"the bag has no depth images; it has: {', '.join(found) or 'no images'}")
    colors = [topic for topic, image in images.items() if is_color(image)]
    colors.sort(key=lambda t: ("depth" in t.lower(), -_kinship(t, depth_topic), len(t)))
    color_topic = _choose("colour", color_topic, colors, images, notes)
    if not color_topic and (others := [t for t in images if not is_depth(images[t])]):
        notes.append(f"colour is not used: {others[0]} is {encoding(images[others[0]])}")

    tree = Tree(bag)
    depth = Camera(path, bag, tree, depth_topic, images[depth_topic])
    recording = Service(f"{depth_topic}, in a bag", depth.stream.files("depth"), notes)
    if depth.settings:
        recording.add("depth_camera.json", json.dumps(depth.settings))
    for topic in bag.topics("Float32"):
        if depth_topic.startswith(re.sub("option/Depth[ _]Units/value$", "", topic)):
            recording.add("depth_scale.txt", repr(bag.first(topic).data))
    if color_topic:
        color = Camera(path, bag, tree, color_topic, images[color_topic])
        _add_color(recording, bag, tree, depth, color)
    _add_poses(recording, bag, tree, depth.stream, depth.frame, depth.from_optical)
    return recording
