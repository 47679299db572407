"""Aligns one LiDAR scan with another by their flat patches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]

#: About the rings' spacing on a sparse sensor, so that a point's neighbours lie all round it.
CELL = np.radians(2)
NEIGHBOURS = 7
#: A patch's thickness over its width, at most.
FLATNESS = 0.15
#: Points of one ring alone span a plane that the beams lie in.
LEAST_SLANT = 0.05
#: The patches in a cube of this share of the range count as one, lest a near van outvote a street.
CUBE = 0.2
#: The cosines between the normals of one surface, and between a normal and a motion that it shows.
SAME_SURFACE = 0.8
ACROSS = 0.5
#: The cosine within which even a near vehicle lies, from its middle.
SAME_SIDE = 0.5
#: The length of the mean ray in a field of about 150 degrees.
NARROW = 0.7
#: Fewer patches across a direction are chance.
LEAST_PATCHES = 2
#: The distance from its plane at which a patch loses its say, over the range, for each step.
FINE = 0.01, 0.01, 0.003, 0.003
COARSE = 0.3, 0.3, 0.1, 0.1, 0.03, 0.03, *FINE


class Fit(NamedTuple):
    pose: Array
    #: The cubes that agree.
    area: float
    #: From how many sides, up to two, patches hold the direction that they hold least.
    sides: int


def unit(vectors: Array) -> Array:
    lengths: Array = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / lengths


class Patches:
    def __init__(self, points: Array) -> None:
        x, y, z = points.T
        columns, rows = np.arctan2(y, x) // CELL, np.arctan2(z, np.hypot(x, y)) / CELL
        firsts = np.unique(columns + 1000 * np.floor(rows), return_index=True)[1]
        #: Whether a cell has under two rings.
        self.is_sparse = len(np.unique(columns + 1000 * np.floor(4 * rows))) < 2 * len(firsts)
        points = points[firsts]
        rays = unit(points)
        #: Whether it looks one way only, which must then do for both sides.
        self.is_narrow = np.linalg.norm(rays.mean(0)) > NARROW
        around = points[KDTree(rays).query(rays, NEIGHBOURS)[1].clip(max=len(points) - 1)]
        centres = around.mean(1)
        spread = around - centres[:, None]
        variances, axes = np.linalg.eigh(spread.transpose(0, 2, 1) @ spread)
        slant = (axes[:, :, 0] * rays).sum(1)
        flat = (variances[:, 0] < FLATNESS**2 * variances[:, 1]) & (np.abs(slant) > LEAST_SLANT)
        self.centres = centres[flat]
        self.normals = (axes[:, :, 0] * np.sign(slant)[:, None])[flat]
        self.rays = KDTree(unit(self.centres))
        self.range = float(np.median(np.linalg.norm(points, axis=1)))
        cubes = self.centres // (CUBE * self.range) @ [1, 1e4, 1e8]
        _, cube, counts = np.unique(cubes, return_inverse=True, return_counts=True)
        self.areas = 1 / counts[cube]

    def align(self, other: "Patches", guess: Array, scales: tuple[float, ...]) -> Fit:
        """The other's pose in this one's frame. A direction that no patch holds keeps the guess."""
        pose = guess.copy()
        if min(len(self.centres), len(other.centres)) == 0:
            return Fit(pose, 0, 0)
        for scale in scales:
            arms = other.centres @ pose[:3, :3].T
            apart, nearest = self.rays.query(unit(arms + pose[:3, 3]))
            normals = self.normals[nearest]
            errors = ((arms + pose[:3, 3] - self.centres[nearest]) * normals).sum(1)
            facing = (other.normals @ pose[:3, :3].T * normals).sum(1)
            paired = (apart < 2 * CELL) & (facing > SAME_SURFACE)
            trust = paired / (1 + (errors / (scale * self.range)) ** 2) ** 2
            weights = trust * other.areas
            directions = np.linalg.eigh(normals.T * weights @ normals)[1].T
            support = (np.abs(directions @ normals.T) > ACROSS) * trust
            held = directions[support.sum(1) >= LEAST_PATCHES]
            slopes = np.c_[np.cross(arms, normals), normals @ held.T]
            weighted = slopes.T * weights
            step = np.linalg.lstsq(weighted @ slopes, -weighted @ errors, rcond=None)[0]
            pose[:3, :3] = Rotation.from_rotvec(step[:3]).as_matrix() @ pose[:3, :3]
            pose[:3, 3] += step[3:] @ held
        rays = unit(arms)
        middle = support[0] @ rays
        aside = (rays @ middle < SAME_SIDE * np.linalg.norm(middle)) | self.is_narrow
        sides = sum(int(own.sum() >= LEAST_PATCHES) for own in (support[0], support[0, aside]))
        return Fit(pose, weights.sum(), sides)
