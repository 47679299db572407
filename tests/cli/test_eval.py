import os
import re
from pathlib import Path

import numpy as np
import plyfile
import pytest
import trimesh
from command import FRAMES, blank, frame_file, fuse, report, true_poses, voxweld
from PIL import Image
from pytest import approx
from trimesh.transformations import quaternion_from_matrix, rotation_matrix, translation_matrix

ELSEWHERE = translation_matrix([4, -5, 6]) @ rotation_matrix(1, [1, 2, 3])
MIRROR = np.diag([1, -1, 1, 1])
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
HALVES = [[0, 1, 2], [0, 2, 3]]


def evaluate(*arguments):
    text = voxweld("eval", *arguments, "--report", "report.json")
    return report() | {"text": text}


def write_path(file, poses, stamps=None):
    stamps = range(len(poses)) if stamps is None else stamps
    rows = [
        [stamp, *pose[:3, 3], *np.roll(quaternion_from_matrix(pose), -1)]
        for stamp, pose in zip(stamps, poses, strict=True)
    ]
    np.savetxt(file, rows)
    return file


def along_x(positions):
    return [translation_matrix([x, 0, 0]) for x in positions]


def write_ply(file, vertices, faces=(), scalar="f4", index="i4", **encoding):
    """With properties and elements on all sides of those that count."""
    fields = [("red", "u1"), ("z", scalar), ("x", scalar), ("quality", "f8"), ("y", scalar)]
    points = np.zeros(len(vertices), fields)
    points["x"], points["y"], points["z"] = np.transpose(vertices)
    polygons = np.zeros(len(faces), [("flags", "i2"), ("vertex_indices", "O"), ("texcoord", "O")])
    for i, face in enumerate(faces):
        polygons[i] = (7, np.array(face), np.ones(2 * len(face)))
    describe = plyfile.PlyElement.describe
    elements = [
        describe(np.ones(2, [("x", "f4")]), "camera"),
        describe(points, "vertex"),
        describe(polygons, "face", val_types={"vertex_indices": index, "texcoord": "f4"}),
        describe(np.ones(3, [("vertex1", "i4"), ("vertex2", "i4")]), "edge"),
    ]
    plyfile.PlyData(elements, comments=["a test"], obj_info=["a test"], **encoding).write(file)
    return file


def test_a_stretched_path_keeps_its_error_wherever_it_lies():
    steps = np.arange(41)
    truth = write_path("truth.txt", along_x(steps))
    path = write_path("path.txt", ELSEWHERE @ along_x(1.01 * steps))
    score = evaluate(path, truth)
    assert score["ate_cm"] == approx(steps.std())
    assert (score["spans"], score["rpe_cm"]) == (11, approx(30))
    assert score["rpe_degrees"] == approx(0, abs=1e-6)
    assert "41 of 41 poses, by timestamp" in score["text"]
    assert "11.83 cm" in score["text"] and "30.00 cm and 0.00 degrees" in score["text"]
    assert evaluate(path, truth, "--span", 2)["rpe_cm"] == approx(2)
    short = evaluate(path, truth, "--span", 41)
    assert short["rpe_cm"] is None and "--span" in short["text"]


def test_the_relative_error_sees_a_turn_that_the_ate_does_not():
    turning = [rotation_matrix(np.radians(0.5 * i), [1, 1, 0]) for i in range(40)]
    score = evaluate(write_path("path.txt", turning), write_path("truth.txt", along_x([0] * 40)))
    assert (score["ate_cm"], score["rpe_cm"], score["rpe_degrees"]) == approx((0, 0, 15))


def test_the_reference_is_interpolated_but_not_across_a_gap_or_past_its_end():
    times = np.r_[0:10, 20:30] / 10
    truth = write_path("truth.txt", along_x(times), 100 + times)
    ours = np.r_[0.01, 0.15, 0.59, 1.5, 2.22, 2.87, 3.5]
    score = evaluate(write_path("path.txt", along_x(ours), 100 + ours), truth)
    assert (score["poses"], score["reference_poses"], score["pairs"]) == (7, 20, 5)
    assert score["ate_cm"] == approx(0, abs=1e-4)


def test_paths_that_lost_different_frames_are_paired_by_number():
    ours, theirs = [0, 1, 3, 4, 5, 6], [0, 1, 2, 3, 4, 6]
    score = evaluate(
        write_path("a.txt", along_x(ours), ours), write_path("b.txt", along_x(theirs), theirs)
    )
    assert (score["pairs"], score["ate_cm"]) == (5, approx(0, abs=1e-4))


def test_paths_on_different_clocks_are_paired_in_order_only_if_as_long():
    path = write_path("path.txt", along_x(range(5)))
    score = evaluate(path, write_path("b.txt", along_x(range(5)), 100.5 + np.arange(5)))
    assert score["paired_by"] == "order" and "do not overlap" in score["warnings"][0]
    longer = write_path("c.txt", along_x(range(6)), 100.5 + np.arange(6))
    assert "path.txt has 5 but c.txt has 6" in voxweld("eval", path, longer, status=1)
    late = write_path("d.txt", along_x(range(5)), range(3, 8))
    assert "only 2 of 5 poses" in voxweld("eval", path, late, status=1)


@pytest.mark.parametrize("file", ["path.txt", "path.csv", "path.log", "path.kitti"])
def test_each_trajectory_format_gives_the_error_that_fuse_gave(own_scan, file):
    blank(own_scan, [3])
    run = fuse(own_scan, "--poses", "track", "--trajectory", file)
    assert run["ate_cm"] > 0.01
    for reference in own_scan, write_path("truth.txt", ELSEWHERE @ true_poses(own_scan)):
        score = evaluate(file, reference)
        assert (score["pairs"], score["ate_cm"]) == (run["fused"], approx(run["ate_cm"], abs=1e-4))
    assert evaluate("truth.txt", file)["ate_cm"] == approx(run["ate_cm"], abs=1e-4)


def test_a_scans_poses_are_taken_in_the_convention_that_the_check_finds(own_scan):
    truth = true_poses(own_scan)
    for i, pose in enumerate(truth):
        np.savetxt(frame_file(own_scan, i, "pose.txt"), np.linalg.inv(pose))
    score = evaluate(write_path("path.txt", truth), own_scan, "--span", 5)
    assert score["rpe_degrees"] < 1e-3 and "world-to-camera" in score["text"]


def test_icl_nuim_paths_are_compared_in_that_data_sets_axes(scan):
    Path("icl/depth").mkdir(parents=True)
    for i in range(FRAMES):
        depth = np.array(Image.open(frame_file(scan, i, "depth.png")))
        Image.fromarray(5 * depth).save(f"icl/depth/{i}.png")
    Path("icl/camera-intrinsics.txt").write_text((scan / "camera-intrinsics.txt").read_text())
    truth = write_path("icl/room.gt.freiburg", MIRROR @ true_poses(scan) @ MIRROR)
    for file in "path.txt", "path.log":
        assert fuse("icl", "--trajectory", file, "--reference", truth)["ate_cm"] < 1e-4
        assert fuse("icl", "--reference", file)["ate_cm"] < 1e-4
        for reference in "icl", truth:
            assert evaluate(file, reference, "--span", 5)["rpe_degrees"] < 1e-3
    helix = [translation_matrix([np.cos(i), np.sin(i), i / 4]) for i in range(FRAMES)]
    score = evaluate(write_path("own.txt", helix), write_path(truth, MIRROR @ helix @ MIRROR))
    assert "own.txt is taken to be in ICL-NUIM's axes" in score["warnings"][0]


@pytest.mark.parametrize("file", ["other.txt", "other.kitti"])
def test_fuse_measures_against_a_reference_in_place_of_the_scans_poses(scan, file):
    poses = true_poses(scan)
    chosen = poses[2::3, :3, 3].copy()
    poses[:, :3, 3] *= 2
    write_path("other.txt", poses)
    np.savetxt("other.kitti", poses[:, :3].reshape(-1, 12))
    run = fuse(scan, "--frames", "2::3", "--reference", file)
    assert run["ate_cm"] == approx(100 * np.sqrt(chosen.var(0).sum()))
    assert re.search(rf"ATE +[\d.]+ cm, against {file}", run["text"])
    assert fuse(scan, "--poses", "track", "--reference", file)["ate_cm"] > run["ate_cm"] / 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "missing"),
        ("1 2 3\n", "3 values"),
        ("0 0 0 0 0 0 0 2\n", "no usable pose"),
        ("0 0 0 0 0 0 0 1\n1 (2) 0 0 0 0 0 1\n", "line 2"),
        ("1 0 0 0 0 1 0 0 0 0 1 0\n" * 5, f"the scan has {FRAMES} but bad.txt has 5"),
        ("".join(f"{i + 500} 0 0 0 0 0 0 1\n" for i in range(5)), "do not overlap"),
        ("".join(f"{i + FRAMES - 2} 0 0 0 0 0 0 1\n" for i in range(5)), "only 2 of"),
    ],
)
def test_a_bad_reference_fails_before_fusing(scan, text, cause):
    if text:
        Path("bad.txt").write_text(text)
    printed = voxweld("fuse", scan, "--reference", "bad.txt", "-o", "mesh.ply", status=1)
    assert "bad.txt" in printed and cause in printed
    assert "Frames" not in printed and not Path("mesh.ply").exists()


def test_bad_rows_are_named_when_they_leave_too_few_pairs(scan):
    Path("path.txt").write_text("0 0 0 0 0 0 0 1\n1 (2) 0 0 0 0 0 1\n2 0 0 0 0 0 0 1\n")
    text = voxweld("eval", "path.txt", scan, status=1)
    assert "line 2" in text and "only 2 of 2 poses" in text


def test_no_output_replaces_what_is_compared(own_scan):
    path = write_path("path.txt", true_poses(own_scan))
    for file in path, frame_file(own_scan, 2, "pose.txt"):
        assert "same file" in voxweld("eval", path, own_scan, "--report", file, status=2)
    assert "same" in voxweld("fuse", own_scan, "--reference", path, "--trajectory", path, status=2)


def test_a_part_of_the_reference_is_accurate_but_incomplete():
    # Of the reference, x from 0 to 1 lies under the mesh, and the rest is x - 1 from its edge. Its
    # triangles differ in size, so samples that ignored their area would give other figures.
    mesh = write_ply("mesh.ply", SQUARE, HALVES)
    corners = [*SQUARE, [4, 0, 0], [4, 1, 0]]
    reference = write_ply("reference.ply", corners, [*HALVES, [1, 4, 5], [1, 5, 2]])
    score = evaluate(mesh, reference, "--threshold", 0.2)
    assert (score["accuracy_cm"], score["precision"]) == approx((0, 1), abs=1e-9)
    assert score["completeness_cm"] == approx(0.75 * 150, rel=0.005)
    assert score["completeness_median_cm"] == approx(100, rel=0.01)
    assert (score["recall"], score["f_score"]) == approx((0.3, 0.6 / 1.3), rel=0.005)
    assert not score["warnings"]


def test_the_threshold_decides_the_f_score_far_from_the_origin_too():
    far = np.array([5e5, 5e6, 100])
    mesh = write_ply("mesh.ply", SQUARE + far + [0, 0, 0.03], HALVES, "f8")
    reference = write_ply("reference.ply", SQUARE + far, HALVES, "f8")
    score = evaluate(mesh, reference)
    assert (score["accuracy_cm"], score["completeness_cm"], score["f_score"]) == approx((3, 3, 0))
    assert "100.0% within 0.04 m" in evaluate(mesh, reference, "--threshold", 0.04)["text"]
    assert "one world frame" in evaluate(mesh, reference, "--threshold", 0.001)["warnings"][0]


def test_a_cloud_is_a_reference():
    cloud = write_ply("cloud.ply", [*SQUARE, [np.nan] * 3])
    score = evaluate(write_ply("mesh.ply", SQUARE, HALVES), cloud, "--threshold", 0.5)
    assert (score["reference_samples"], score["recall"]) == (4, 1)
    assert score["precision"] == approx(np.pi / 4, rel=0.005)
    assert score["accuracy_cm"] == approx(100 * (np.sqrt(2) + np.arcsinh(1)) / 6, rel=0.005)


def test_distances_are_those_of_a_search_through_every_triangle():
    random = np.random.default_rng(0)
    triangles = random.uniform(-1, 1, (300, 1, 3)) + random.normal(0, 0.2, (300, 3, 3))
    points = random.uniform(-1.5, 1.5, (200, 3))
    nearest = [trimesh.triangles.closest_point(triangles, [p] * 300) - p for p in points]
    distances = np.linalg.norm(nearest, axis=2).min(1)
    mesh = write_ply("mesh.ply", triangles.reshape(-1, 3), np.arange(900).reshape(-1, 3), "f8")
    score = evaluate(write_ply("cloud.ply", points, scalar="f8"), mesh, "--threshold", 0.2)
    assert score["accuracy_cm"] == approx(100 * distances.mean())
    assert score["accuracy_median_cm"] == approx(100 * np.median(distances))
    assert score["precision"] == np.mean(distances <= 0.2)


def test_a_large_cloud_is_sampled_all_through():
    points = np.full((400_000, 3), 0.5)
    points[:, 2] = np.linspace(0, 1, len(points))
    score = evaluate(write_ply("mesh.ply", SQUARE, HALVES), write_ply("cloud.ply", points))
    assert score["reference_samples"] < len(points)
    assert score["completeness_cm"] == approx(50, rel=0.005)


def test_fused_surfaces_score_the_same_on_any_number_of_threads(scan):
    fuse(scan, "-o", "mesh.ply", "--cloud", "cloud.ply")
    score = evaluate("mesh.ply", "cloud.ply")
    assert score["completeness_cm"] < 1e-6 < score["accuracy_cm"] < 2
    alone = os.environ | {"OMP_NUM_THREADS": "1"}
    voxweld("eval", "mesh.ply", "cloud.ply", "--report", "report.json", env=alone)
    assert report().items() <= score.items()


@pytest.mark.parametrize("encoding", [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}])
@pytest.mark.parametrize(
    ("scalar", "index"), [("f8", "u4"), ("f4", "i4"), ("i1", "u1"), ("i2", "u2"), ("i4", "i2")]
)
def test_every_encoding_and_type_gives_the_same_surface(encoding, scalar, index):
    mesh = write_ply("mesh.ply", SQUARE * 3 - 2, [[0, 1, 2, 3]], scalar, index, **encoding)
    header, end, body = Path(mesh).read_bytes().partition(b"end_header\n")
    if scalar == "f4":
        Path(mesh).write_bytes((header + end).replace(b"\n", b"\r\n") + body)
    score = evaluate(mesh, write_ply("reference.ply", SQUARE * 3 - [2, 2, 1], HALVES))
    assert score["triangles"] == 2
    assert (score["accuracy_cm"], score["completeness_cm"]) == approx((100, 100))


@pytest.mark.parametrize("start", range(6))
def test_a_concave_polygon_covers_only_itself(start):
    corners = [[x, y, 0] for x, y in [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]]
    mesh = write_ply("mesh.ply", corners, [np.roll(range(6), start)])
    fan = write_ply("fan.ply", corners, [[3, 4, 5], [3, 5, 0], [3, 0, 1], [3, 1, 2]])
    assert evaluate(mesh, fan, "--threshold", 1e-9)["f_score"] == 1


TRIANGLE = """ply
format ascii 1.0
element vertex 3
property float x
property float y
property float z
element face 1
property list uchar int vertex_indices
end_header
0 0 0
1 0 0
0 1 0
3 0 1 2
"""


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("ply", "solid", "no PLY file"),
        ("ascii", "text", "no PLY format"),
        ("ascii", "binary_big_endian", "cut short"),
        ("float z", "half z", "line 6"),
        ("float z", "float w", "no property z"),
        ("vertex 3", "vertex 99999999999", "up to 250000000"),
        ("face 1", "face 200000000", "cut short"),
        ("face 1", "face 0", "more data"),
        ("face 1", "tristrips 1", "strips"),
        ("1 0 0", "1 0", "line 11: it has fewer"),
        ("1 0 0", "1 0 0 0", "line 11: it has more"),
        ("1 0 0", "1 one 0", "not a number"),
        ("1 0 0", "nan 0 0", "not finite"),
        ("1 0 0", "1e30 0 0", "from the origin"),
        ("1 0 0", "0 2 0", "no area"),
        ("3 0 1 2", "3 0 1 3", "3 vertices"),
        ("3 0 1 2", "3 0 1 -1", "vertex index"),
        ("3 0 1 2", "256 0 1 2", "up to 255"),
        ("3 0 1 2", "2 0 1", "three corners"),
    ],
)
def test_a_bad_ply_is_named_with_its_fault(good, bad, cause):
    Path("good.ply").write_text(TRIANGLE)
    Path("bad.ply").write_text(TRIANGLE.replace(good, bad))
    text = voxweld("eval", "good.ply", "bad.ply", status=1)
    assert "bad.ply" in text and cause in text


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("a.txt", "REFERENCE"),
        ("a.obj b.ply", "only from PLY"),
        ("a.ply b.pcd", "only from PLY"),
        ("a.vxw b.ply", "voxweld mesh"),
        ("a.txt b.ply", "b.ply is a surface"),
        ("a.ply b.ply --span 5", "--span"),
        ("a.txt b.txt --span 0", "--span"),
        ("a.txt b.txt --threshold 1", "--threshold"),
        ("a.ply b.ply --threshold 0", "--threshold"),
    ],
)
def test_wrong_usage_exits_2(arguments, named):
    assert named in voxweld("eval", *arguments.split(), status=2)


def test_a_scan_without_poses_is_no_reference(own_scan):
    path = write_path("path.txt", true_poses(own_scan))
    for file in own_scan.glob("*.pose.txt"):
        file.unlink()
    assert "the scan has no poses" in voxweld("eval", path, own_scan, status=1)
