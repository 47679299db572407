"""One simulated scan, for the tests to write in each form, and what each must then give."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import voxweld

OPENGL = np.diag([1.0, -1, -1, 1])
START = 1_700_000_000 * 10**9
STEP = 33_000_000


class Clean:
    def __init__(self, folder):
        frames = list(voxweld.open_scan(folder))
        self.depths = [frame.raw_depth for frame in frames]
        self.colors = [frame.color for frame in frames]
        self.poses = [frame.camera_to_world for frame in frames]
        self.K = frames[0].intrinsics
        self.height, self.width = self.depths[0].shape
        self.mesh = mesh_of(frames)

    def __iter__(self):
        return iter(zip(range(len(self.poses)), self.depths, self.colors, self.poses, strict=True))

    def scaled(self, factor):
        k = self.K.copy()
        k[:2] *= factor
        k[:2, 2] += (factor - 1) / 2
        return k

    def write_camera_and_poses(self):
        np.savetxt(at("K.txt"), self.K)
        np.savetxt(at("poses.txt"), np.reshape(self.poses, (-1, 16)))

    def write_images(self, depth="depth/{}.png", color="rgb/{}.png"):
        for i, raw, rgb, _ in self:
            if depth:
                imwrite(depth.format(i), raw)
            if color:
                imwrite(color.format(i), rgb)

    def record3d_metadata(self):
        poses = [[*quaternion(pose @ OPENGL), *pose[:3, 3]] for pose in self.poses]
        sizes = {"w": 2 * self.width, "h": 2 * self.height, "dw": self.width, "dh": self.height}
        return sizes | {"K": self.scaled(2).T.ravel().tolist(), "poses": poses}

    def assert_same(self, path="scan", layout=None, color_error=1.0, tolerance=2e-4, **options):
        scan = voxweld.open_scan(path, **options)
        assert layout in (None, scan.info.layout)
        mesh = mesh_of(scan)
        assert len(mesh.vertices) == pytest.approx(len(self.mesh.vertices), rel=0.002)
        ours, theirs = mesh.vertices[::97], self.mesh.vertices
        nearest = [np.square(theirs - vertex).sum(1).argmin() for vertex in ours]
        assert np.percentile(np.linalg.norm(ours - theirs[nearest], axis=1), 98) < tolerance
        if color_error is not None:
            difference = mesh.colors[::97].astype(int) - self.mesh.colors[nearest]
            assert np.abs(difference).mean() < color_error
        return scan


def mesh_of(frames):
    volume = voxweld.Volume(0.04, device="cpu")
    for frame in frames:
        volume.integrate(frame)
    return volume.extract_mesh()


def at(name):
    path = Path("scan", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def imwrite(name, image):
    assert cv2.imwrite(str(at(name)), image[..., ::-1] if image.ndim == 3 else image)


def encoded(extension, image):
    return cv2.imencode(extension, image[..., ::-1] if image.ndim == 3 else image)[1].ravel()


def write_json(name, value):
    at(name).write_text(json.dumps(value))


def metres(raw):
    return (raw / 1000).astype(np.float32)


def quaternion(pose):
    """x, y, z, w."""
    vector = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    angle = np.linalg.norm(vector)
    return [*(vector * np.sinc(angle / 2 / np.pi) / 2), np.cos(angle / 2)]
