import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from command import FRAMES, blank, frame_file, fuse, true_poses
from PIL import Image

MIRROR = np.diag([1, -1, 1, 1])


def read_timed(file, delimiter=None):
    rows = np.loadtxt(file, delimiter=delimiter)
    poses = np.array([trimesh.transformations.quaternion_matrix(np.roll(r[4:], 1)) for r in rows])
    poses[:, :3, 3] = rows[:, 1:4]
    return poses


def read_log(file):
    lines = Path(file).read_text().splitlines()
    assert lines[::5] == [f"{i} {i} {i + 1}" for i in range(len(lines) // 5)]
    return np.loadtxt([line for i, line in enumerate(lines) if i % 5]).reshape(-1, 4, 4)


def read_kitti(file):
    return np.loadtxt(file).reshape(-1, 3, 4)


@pytest.mark.parametrize(
    ("flags", "read"),
    [
        ("path.tum", read_timed),
        ("path.csv", lambda file: read_timed(file, ",")),
        ("path.LOG", read_log),
        ("path.kitti", read_kitti),
        ("path.txt --trajectory-format kitti", read_kitti),
        ("path.log --trajectory-format tum", read_timed),
    ],
)
def test_each_format_holds_the_poses_and_is_read_back(scan, flags, read):
    file = flags.split()[0]
    fuse(scan, "--trajectory", *flags.split())
    np.testing.assert_allclose(read(file)[:, :3], true_poses(scan)[:, :3], atol=1e-8)
    fuse(scan, "--poses", file, "--trajectory", "again.txt")
    np.testing.assert_allclose(read_timed("again.txt"), true_poses(scan), atol=1e-7)


@pytest.mark.parametrize("poses", ["given", "track"])
@pytest.mark.parametrize(("file", "read"), [("path.log", read_log), ("path.kitti", read_kitti)])
def test_formats_without_timestamps_keep_a_place_for_each_frame(own_scan, poses, file, read):
    blank(own_scan, [3])
    frame_file(own_scan, 7, "depth.png").write_text("damaged")
    fuse(own_scan, "--poses", poses, "--trajectory", file)
    assert np.isnan(read(file)).any((1, 2)).tolist() == [i in (3, 7) for i in range(FRAMES)]
    shutil.copy(frame_file(own_scan, 2, "depth.png"), frame_file(own_scan, 3, "depth.png"))
    assert [problem["frame"] for problem in fuse(own_scan, "--poses", file)["problems"]] == [3, 7]


def test_an_icl_nuim_path_is_in_that_data_sets_axes(scan):
    Path("icl/depth").mkdir(parents=True)
    truth = MIRROR @ true_poses(scan) @ MIRROR
    rows = []
    for i, pose in enumerate(truth):
        depth = np.array(Image.open(frame_file(scan, i, "depth.png")))
        Image.fromarray(5 * depth).save(f"icl/depth/{i}.png")
        quaternion = np.roll(trimesh.transformations.quaternion_from_matrix(pose), -1)
        rows.append([i, *pose[:3, 3], *quaternion])
    np.savetxt("icl/room.gt.freiburg", rows)
    icl = ["icl", "--intrinsics", "131.25,131.25,79.5,59.5"]

    fuse(*icl, "--trajectory", "given.txt")
    np.testing.assert_allclose(read_timed("given.txt"), truth, atol=1e-8)
    fuse(*icl, "--poses", "track", "--trajectory", "tracked.log")
    tracked = read_log("tracked.log")
    np.testing.assert_allclose(truth[0] @ np.linalg.inv(tracked[0]) @ tracked, truth, atol=0.03)
    fuse(*icl, "--poses", "given.txt", "--trajectory", "again.txt")
    np.testing.assert_allclose(read_timed("again.txt"), truth, atol=1e-7)

    # Read as voxweld's own axes, the same rows would give another mesh.
    fuse(*icl, "-o", "own.ply")
    fuse(*icl, "--poses", "given.txt", "-o", "read_back.ply")
    own, read_back = (trimesh.load(name).centroid for name in ("own.ply", "read_back.ply"))
    np.testing.assert_allclose(read_back, own, atol=1e-3)
