"""Where a bag's frames are, by tf and by odometry."""

from array import array
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from .._arguments import Matrix
from .topics import Bag, nanoseconds

#: As for pose files, in seconds: the longest gap to interpolate, and how near a lone pose serves.
_LONG_GAP = 0.25
_NEAR = 0.02
#: In metres, and of a quaternion's parts: what a joint's encoder shows at rest.
_JITTER = 1e-3
#: Takes an optical frame, with z forward, to a link's, with x forward and z up.
LINK_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


def numbers_of(motion: Any) -> list[float]:
    """x, y, z, qx, qy, qz and qw of a Transform or a Pose."""
    is_pose = hasattr(motion, "position")
    t, q = (
        (motion.position, motion.orientation) if is_pose else (motion.translation, motion.rotation)
    )
    return [t.x, t.y, t.z, q.x, q.y, q.z, q.w]


def matrix_of(numbers: Any) -> Matrix:
    x, y, z, w = np.divide(numbers[3:], np.linalg.norm(numbers[3:]))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (w * cross + cross @ cross)
    matrix[:3, 3] = numbers[:3]
    return matrix


class Edge:
    """A frame's poses in its parent. All are added before any is asked for."""

    def __init__(self, parent: str) -> None:
        self.parent = parent
        self.moves = False
        self._values = array("d")

    def add(self, time: int, numbers: list[float], is_static: bool = False) -> None:
        if not np.isfinite(numbers).all() or not 0.5 < np.linalg.norm(numbers[3:]) < 2:
            return
        if is_static:
            del self._values[:]
        if self._values and not self.moves:
            self.moves = bool(np.abs(np.subtract(self._values[1:8], numbers)).max() > _JITTER)
        self._values.extend([time / 1e9, *numbers])

    @cached_property
    def _table(self) -> tuple[Matrix, Matrix, float]:
        rows = np.reshape(self._values, (-1, 8))
        times, first = np.unique(rows[:, 0], return_index=True)
        usual = float(np.median(np.diff(times))) if len(times) > 1 else 0
        return times, rows[first, 1:], max(_LONG_GAP, 2.5 * usual)

    def at(self, time: float) -> Matrix:
        """All NaN where it is not known."""
        times, rows, longest_gap = self._table
        if len(rows) and not self.moves:
            return matrix_of(rows[0])
        after = int(np.searchsorted(times, time))
        if 0 < after < len(times) and times[after] - times[after - 1] <= longest_gap:
            share = (time - times[after - 1]) / (times[after] - times[after - 1])
            first, second = rows[after - 1], rows[after].copy()
            second[3:] *= np.copysign(1, first[3:] @ second[3:])
            return matrix_of(first + share * (second - first))
        for near in range(max(after - 1, 0), min(after + 1, len(times))):
            if abs(times[near] - time) <= _NEAR:
                return matrix_of(rows[near])
        return np.full((4, 4), np.nan)


class Tree:
    def __init__(self, bag: Bag) -> None:
        self.edges: dict[str, Edge] = {}
        #: By topic: the frame that moves, and its poses.
        self.odometry: dict[str, tuple[str, Edge]] = {}
        for topic, _, message in bag.messages(*bag.topics("TFMessage", "tfMessage", "Odometry")):
            if hasattr(message, "pose"):
                new = message.child_frame_id.strip("/"), Edge(message.header.frame_id.strip("/"))
                edge = self.odometry.setdefault(topic, new)[1]
                edge.add(nanoseconds(message), numbers_of(message.pose.pose))
            for one in getattr(message, "transforms", ()):
                parent = one.header.frame_id.strip("/")
                edge = self.edges.setdefault(one.child_frame_id.strip("/"), Edge(parent))
                if edge.parent == parent:
                    edge.add(nanoseconds(one), numbers_of(one.transform), "static" in topic)

    def chain(self, frame: str) -> list[str]:
        """From the frame to its root."""
        frames = [frame]
        while frames[-1] in self.edges and self.edges[frames[-1]].parent not in frames:
            frames.append(self.edges[frames[-1]].parent)
        return frames

    def are_joined(self, first: str, second: str) -> bool:
        return self.chain(first)[-1] == self.chain(second)[-1]

    def motion(self, source: str, target: str, time: float) -> Matrix:
        """Takes points from one frame to another that is joined to it."""
        shared = set(self.chain(source)) & set(self.chain(target))

        def to_shared(frame: str) -> Matrix:
            matrix = np.eye(4)
            for step in self.chain(frame):
                if step not in shared:
                    matrix = self.edges[step].at(time) @ matrix
            return matrix

        back = to_shared(target)
        return back if np.isnan(back).any() else np.linalg.inv(back) @ to_shared(source)

    def is_link(self, frame: str) -> bool:
        """Whether images name a frame with x forward, as simulators do, and no optical one."""
        mounted, names = np.eye(4), [frame]
        while (edge := self.edges.get(names[-1])) and not edge.moves and edge.parent not in names:
            mounted = edge.at(0) @ mounted
            names.append(edge.parent)
        if "optical" in frame or not any("link" in name or "base" in name for name in names):
            return False
        # However it is tilted, a link's y stays level, and an optical frame's points down.
        return bool(abs(mounted[2, 1]) < 0.3 and mounted[2, 2] > -0.3)

    def path(self, frame: str, times: list[float]) -> tuple[str, list[Matrix]]:
        """The source of a frame's poses in the world, and those poses. Empty if it never moves."""
        chain = self.chain(frame)
        for topic, (body, edge) in self.odometry.items():
            tf_moves_it = any(self.edges[step].moves for step in self.chain(body)[:-1])
            if edge.moves and not tf_moves_it and self.are_joined(body, frame):
                return topic, [edge.at(time) @ self.motion(frame, body, time) for time in times]
        best: list[Matrix] = []
        for step, world in pairwise(chain):
            if self.edges[step].moves:
                path = [self.motion(frame, world, time) for time in times]
                # A localiser's map may be there for only a part of the bag.
                best = path if _known(path) >= 0.9 * _known(best) else best
        return ("tf" if best else ""), best


def _known(path: list[Matrix]) -> int:
    return sum(bool(np.isfinite(pose).all()) for pose in path)
