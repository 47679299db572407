"""Tracks a LiDAR with KISS-ICP (Vizzo et al., 2023), and checks each step by the scans' planes.

A sparse sensor's rings travel with it along the ground and along walls. Matched point to point, as
KISS-ICP does, they hold it back or even still. Matched point to plane, they say nothing of that.
"""

from typing import Any

import numpy as np
from kiss_icp.config import KISSConfig
from kiss_icp.kiss_icp import KissICP

from . import Service
from .planes import COARSE, FINE, Array, Fit, Patches

#: The rings hold KISS-ICP back if, over about the last ten scans, it lags behind the planes by this
#: share of the way, and this share of the range. Otherwise its map of many scans drifts less.
MEMORY = 0.9
LAG_OF_WAY = 0.03
LAG_OF_RANGE = 0.005
#: In cubes, by which another fit must beat the best so far.
MARGIN = 1
#: In its voxels. Rings that hold it still do not shake it by more.
JITTER = 0.5
#: By the sides that hold a step. Three steps with none reach the limit, or seventeen with one.
DOUBTS = 1, 0.3, 0
MOST_DOUBT = 2.5
#: Fewer may fit anywhere, and that pose would spoil all later ones.
LEAST_POINTS = 100


class Tracker:
    def __init__(self, max_range: float) -> None:
        config = KISSConfig()
        config.data.max_range = max_range
        config.data.deskew = False
        # Its authors' proportions, for a range of 100 m.
        self.voxel_size = config.mapping.voxel_size = max_range / 100
        self.kiss = KissICP(config)
        # In its place, so that a corrected pose is also that of the scan in the map.
        self.by_points, self.kiss.registration = self.kiss.registration, self
        self.scans: list[Patches] = []
        self.lag = np.zeros(3)
        self.way = 0.0
        self.is_held_back = False
        self.doubt = 0.0
        self.last_sides = 0

    def track(self, payload: bytes) -> bytes:
        """The pose's matrix, and then 1 if too little has borne out the last steps."""
        points = np.frombuffer(payload, np.float32).reshape(-1, 3).astype(np.float64)
        points = points[np.isfinite(points).all(1) & points.any(1)]
        if len(points) < LEAST_POINTS:
            raise ValueError(f"tracking needs {LEAST_POINTS} points, and it holds {len(points)}")
        self.scans = [*self.scans[-1:], Patches(points)]
        self.kiss.register_frame(points, np.array([]))
        return np.append(self.kiss.last_pose, self.doubt > MOST_DOUBT).tobytes()

    def align_points_to_map(self, *arguments: Any, **options: Any) -> Array:
        pose: Array = self.by_points.align_points_to_map(*arguments, **options)
        if len(self.scans) < 2:
            return pose
        last: Array = self.kiss.last_pose
        step = np.linalg.inv(last) @ pose
        is_slow = bool(np.linalg.norm(step[:3, 3]) < JITTER * self.voxel_size)
        is_suspect, is_sparse = is_slow or self.is_held_back, self.scans[0].is_sparse
        # What shows on one side alone may be traffic, but even that is a better guess than rings.
        least_sides = 1 if is_suspect and is_sparse else 2
        fit = self.fit_planes(step, least_sides, is_slow)
        self.doubt = MEMORY * self.doubt + DOUBTS[fit.sides] * (is_suspect or is_sparse)
        # KISS-ICP would keep up a false step's speed, so one side must show twice running.
        is_fleeting = fit.sides == 1 and self.last_sides == 0
        self.last_sides = fit.sides
        if fit.sides < least_sides or is_fleeting:
            return pose
        self.lag = MEMORY * self.lag + last[:3, :3] @ (fit.pose - step)[:3, 3]
        self.way = MEMORY * self.way + float(np.linalg.norm(fit.pose[:3, 3]))
        most_lag = LAG_OF_WAY * self.way + LAG_OF_RANGE * self.scans[0].range
        self.is_held_back = bool(np.linalg.norm(self.lag) > most_lag)
        return last @ fit.pose if self.is_held_back else pose

    def fit_planes(self, step: Array, least_sides: int, is_slow: bool) -> Fit:
        earlier, later = self.scans
        best = earlier.align(later, step, FINE)
        steady = step.copy()
        steady[:3, 3] = self.kiss.last_delta[:3, 3]
        # From afar, the traffic that keeps pace with a fast sensor would make it seem still.
        for scales in (FINE, COARSE) if is_slow else (FINE,):
            fit = earlier.align(later, steady, scales)
            is_better = best.sides == 0 or fit.area > best.area + MARGIN
            if fit.sides >= least_sides and is_better:
                best = fit
        return best


def read(max_range: str) -> Service:
    return Service("KISS-ICP", actions={"pose": Tracker(float(max_range)).track})
