"""Tracks a LiDAR with KISS-ICP (Vizzo et al., 2023)."""

import numpy as np
from kiss_icp.config import KISSConfig
from kiss_icp.kiss_icp import KissICP

from . import Service


def read(max_range: str) -> Service:
    config = KISSConfig()
    config.data.max_range = float(max_range)
    config.data.deskew = False
    # Its authors' proportions, for a range of 100 m.
    config.mapping.voxel_size = config.data.max_range / 100
    odometry = KissICP(config)

    def pose(payload: bytes) -> bytes:
        points = np.frombuffer(payload, np.float32).reshape(-1, 3).astype(np.float64)
        odometry.register_frame(points[np.isfinite(points).all(1) & points.any(1)], np.array([]))
        return np.ascontiguousarray(odometry.last_pose, np.float64).tobytes()

    return Service("KISS-ICP", actions={"pose": pose})
