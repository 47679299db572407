"""Writes ROS 1, ROS 2 and MCAP bags."""

import struct

import numpy as np
from forms import START, encoded, quaternion
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore


class BagWriter:
    def __init__(self, form):
        self.is_ros1 = form == "ros1"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.is_ros1 else Stores.LATEST)
        if self.is_ros1:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
            self.writer = rosbag1.Writer("a.bag")
        else:
            self.writer = rosbag2.Writer("a", version=9, storage_plugin=rosbag2.StoragePlugin[form])
        self.path = "a.bag" if self.is_ros1 else "a"
        self.connections = {}
        self.writer.open()

    def make(self, name, *values):
        package, _, kind = name.partition("/")
        return self.store.types[f"{package}_msgs/msg/{kind}"](*values)

    def header(self, time, frame):
        stamp = self.store.types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
        return self.make("std/Header", *[0] * self.is_ros1, stamp, frame)

    def write(self, topic, time, message, length=None):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialize = self.store.serialize_ros1 if self.is_ros1 else self.store.serialize_cdr
        # Recording lags behind the stamp.
        self.writer.write(
            self.connections[topic], time + 9_000_000, serialize(message, kind)[:length]
        )

    def image(self, topic, time, frame, pixels, encoding, length=None):
        header, (height, width) = self.header(time, frame), pixels.shape[:2]
        if encoding == "16UC1; compressedDepth png":
            data = np.append(np.zeros(12, np.uint8), encoded(".png", pixels))
        elif encoding == "32FC1; compressedDepth png":
            factor, offset = 60_000, 3
            inverse = np.where(pixels > 0, factor / np.maximum(pixels, 1e-3) + offset, 0).round()
            head = np.frombuffer(struct.pack("<i2f", 0, factor, offset), np.uint8)
            data = np.append(head, encoded(".png", inverse.astype(np.uint16)))
        elif "compressed" in encoding:
            data = encoded(".png", pixels)
        else:
            rows = np.pad(
                np.frombuffer(pixels.tobytes(), np.uint8).reshape(height, -1), ((0, 0), (0, 8))
            )
            is_big = pixels.dtype.byteorder == ">"
            fields = header, height, width, encoding, is_big, rows.shape[1], rows.ravel()
            return self.write(topic, time, self.make("sensor/Image", *fields), length)
        return self.write(topic, time, self.make("sensor/CompressedImage", header, encoding, data))

    def info(self, topic, frame, clean):
        region = self.make("sensor/RegionOfInterest", 0, 0, 0, 0, False)
        matrices = (
            np.zeros(5),
            clean.K.ravel(),
            np.eye(3).ravel(),
            np.pad(clean.K, ((0, 0), (0, 1))).ravel(),
        )
        fields = self.header(START, frame), clean.height, clean.width, "plumb_bob", *matrices, 0, 0
        self.write(topic, START, self.make("sensor/CameraInfo", *fields, region))

    def motion(self, pose, kind="Transform", position="Vector3"):
        parts = (
            self.make(f"geometry/{position}", *pose[:3, 3]),
            self.make("geometry/Quaternion", *quaternion(pose)),
        )
        return self.make(f"geometry/{kind}", *parts)

    def tf(self, topic, time, parent, child, pose):
        one = self.make(
            "geometry/TransformStamped", self.header(time, parent), child, self.motion(pose)
        )
        self.write(topic, time, self.make("tf2/TFMessage", [one]))

    def odometry(self, time, pose):
        still = self.make("geometry/Twist", *[self.make("geometry/Vector3", 0, 0, 0)] * 2)
        place = self.make(
            "geometry/PoseWithCovariance", self.motion(pose, "Pose", "Point"), np.zeros(36)
        )
        speed = self.make("geometry/TwistWithCovariance", still, np.zeros(36))
        self.write(
            "/odom",
            time,
            self.make("nav/Odometry", self.header(time, "odom"), "base", place, speed),
        )
