import os
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import zstandard
from command import COARSE, FRAMES, content, frame_file, fuse, report, true_poses, voxweld
from plyfile import PlyData


def read_map(file):
    """Follows docs/maps.md."""
    data = content(file)
    assert struct.unpack_from("<8sII", data) == (b"VOXWELD\x1a", 2, 0xFFFFFFFD)
    assert zlib.crc32(data[16:-4]) == int.from_bytes(data[-4:], "little")
    body = zstandard.ZstdDecompressor().decompressobj().decompress(data[16:-4])
    sections = {}
    while body:
        tag, length = struct.unpack_from("<4sQ", body)
        sections[tag], body = body[12 : 12 + length], body[12 + length :]
    voxel_size, truncation = struct.unpack("<dd", sections[b"GRID"])
    blocks = np.frombuffer(sections[b"BLKS"], "<i4").reshape(-1, 3)
    planes = np.frombuffer(sections[b"VOXL"], "u1").reshape(len(blocks), 8, 512)
    voxels = planes.transpose(0, 2, 1).copy().view("<i4")
    return voxel_size, truncation, blocks, voxels[..., 0], voxels[..., 1]


def geometry(mesh):
    ply = PlyData.read(mesh)
    vertices = ply["vertex"].data[["x", "y", "z", "nx", "ny", "nz"]]
    return vertices.tolist(), np.stack(ply["face"]["vertex_indices"]).tolist()


@pytest.fixture(scope="module")
def whole(scan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    voxweld("fuse", scan, *COARSE, "--save-map", folder / "map.vxw", "-o", folder / "mesh.ply")
    return folder


def test_the_documented_format_gives_the_distance_to_the_floor(whole):
    voxel_size, truncation, blocks, sums, weights = read_map(whole / "map.vxw")
    assert (voxel_size, truncation) == (0.03, 0.12)
    y = (8 * blocks[:, 1:2] + np.arange(512) // 8 % 8 + 0.5) * voxel_size
    distance = truncation * sums / np.maximum(weights * 511, 1)
    assert np.median(distance[(weights > 0) & (y > 1.26) & (y < 1.3)]) > 0.01
    assert np.median(distance[(weights > 0) & (y > 1.32)]) < -0.01
    assert (whole / "map.vxw").stat().st_size < len(blocks) * 512 * 16 / 2


def test_a_saved_map_gives_the_same_mesh(whole):
    voxweld("mesh", whole / "map.vxw", "-o", "mesh.ply")
    assert content("mesh.ply") == content(whole / "mesh.ply")


def test_info_describes_a_map(whole):
    text = voxweld("info", whole / "map.vxw")
    assert "0.03 m" in text and f"{len(read_map(whole / 'map.vxw')[2])}, with colour" in text


def test_merged_parts_equal_a_single_run_bit_for_bit(scan, whole):
    for name, frames in {"a": "0:8:2", "b": "1:8:2", "c": "8:"}.items():
        voxweld("fuse", scan, *COARSE, "--frames", frames, "--save-map", name)
    voxweld("merge", "c", "a", "b", "-o", "a")
    np.testing.assert_equal(read_map("a"), read_map(whole / "map.vxw"))
    voxweld("mesh", "a", "-o", "mesh.ply")
    assert geometry("mesh.ply") == geometry(whole / "mesh.ply")


def test_a_map_can_be_continued_in_place(scan, whole):
    voxweld("fuse", scan, *COARSE, "--frames", ":5", "--save-map", "map.vxw")
    voxweld("fuse", scan, "--frames", "5:", "--load-map", "map.vxw", "--save-map", "map.vxw")
    np.testing.assert_equal(read_map("map.vxw"), read_map(whole / "map.vxw"))


@pytest.mark.parametrize(("passes", "lost"), [([], 0), (["--no-loop-closure"], 2)])
def test_tracking_resumes_in_a_loaded_map(scan, whole, passes, lost):
    fuse(scan, "--frames", "6:", "--trajectory", "truth.txt")
    flags = ["--frames", "6:", "--poses", "track", "--trajectory", "path.txt", *passes]
    run = fuse(scan, "--load-map", whole / "map.vxw", *flags, "--strict")
    assert (run["lost"], run["relocalized"], run["warnings"]) == (lost, 1, [])
    np.testing.assert_allclose(np.loadtxt("path.txt"), np.loadtxt("truth.txt")[lost:], atol=0.015)


def surface(name):
    voxweld("mesh", name, "-o", f"{name}.ply")
    return f"{name}.ply"


def f_score(mesh, reference):
    voxweld("eval", mesh, reference, "--report", "report.json")
    return report()["f_score"]


def test_maps_that_were_tracked_apart_are_aligned_in_any_order():
    voxweld("simulate", "lap", "--frames", 130, "--size", "160x120")
    track = ["fuse", "lap", *COARSE, "--poses", "track"]
    for name, frames in {"a": ":40:3", "b": "39:90:3", "c": "90::3", "all": "::3"}.items():
        voxweld(*track, "--frames", frames, "--save-map", name)
    assert "tracked" in voxweld("info", "a")
    text = voxweld("merge", "a", "c", "-o", "merged", status=1)
    assert "no place in common" in text and "--same-world" in text and not os.path.exists("merged")
    text = voxweld("merge", "a", "c", "b", "-o", "merged")
    assert text.index("Aligned      b") < text.index("Aligned      c")
    assert f_score(surface("merged"), surface("all")) > 0.9
    assert "Aligned" not in voxweld("merge", "a", "c", "-o", "merged", "--same-world")


def test_a_tracked_map_in_the_list_lets_no_other_go_unchecked(scan, whole):
    moved = true_poses(scan)
    moved[:, :3, 3] += 0.4
    np.savetxt("moved.txt", moved.reshape(FRAMES, 16))
    fuse(scan, "--poses", "moved.txt", "--save-map", "moved")
    fuse(scan, "--poses", "track", "--save-map", "tracked")
    text = voxweld("merge", whole / "map.vxw", "tracked", "moved", "-o", "all")
    assert text.count("Aligned") == 2


def test_rooms_whose_walls_fit_are_not_joined_without_colour():
    for seed, frames in ((4, "20:50"), (5, "45:75")):
        voxweld("simulate", seed, "--seed", seed, "--frames", 100, "--size", "160x120")
        track = [seed, "--no-color", "--poses", "track", "--frames", frames]
        fuse(*track, "--save-map", f"{seed}.vxw")
    assert "no place in common" in voxweld("merge", "4.vxw", "5.vxw", "-o", "both", status=1)
    assert fuse(*track, "--load-map", "4.vxw", status=1)["fused"] == 0


def test_a_scan_of_another_place_leaves_a_loaded_map_as_it_is(whole):
    voxweld("simulate", "other", "--frames", FRAMES, "--seed", 5, "--size", "160x120")
    shutil.copy(whole / "map.vxw", "map.vxw")
    flags = ["--poses", "track", "--load-map", "map.vxw", "--save-map", "map.vxw"]
    assert "no place that map.vxw holds" in fuse("other", *flags, status=1)["errors"][0]
    assert content("map.vxw") == content(whole / "map.vxw")
    assert os.path.exists("map.segment-1.vxw")


def test_a_tracked_map_takes_its_own_trajectory(scan):
    fuse(scan, "--poses", "track", "--save-map", "map.vxw", "--trajectory", "path.txt")
    assert fuse(scan, "--poses", "path.txt", "--load-map", "map.vxw")["fused"] == FRAMES


def test_given_poses_of_another_world_are_aligned(scan, whole):
    shutil.copytree(scan, "moved")
    for number, pose in enumerate(true_poses(scan)):
        pose[:3, 3] += 0.4
        np.savetxt(frame_file("moved", number, "pose.txt"), pose)
    voxweld("fuse", "moved", *COARSE, "--save-map", "moved.vxw")
    voxweld("merge", whole / "map.vxw", "moved.vxw", "-o", "merged")
    carry_on = ["moved", "--load-map", whole / "map.vxw", "--save-map", "loaded"]
    assert "another world frame" in voxweld("fuse", *carry_on, "--no-loop-closure", status=1)
    assert not os.path.exists("loaded")
    run = fuse(*carry_on)
    assert run["poses"] == "refine" and "another world frame" in run["warnings"][0]
    shutil.copy(whole / "map.vxw", "alone")
    for name in ("merged", "loaded"):
        assert f_score(surface(name), surface("alone")) > 0.95


@pytest.mark.parametrize("flag", ["--voxel", "--truncation"])
def test_a_flag_that_contradicts_the_loaded_map_is_refused(scan, whole, flag):
    text = voxweld(
        "fuse", scan, "--load-map", whole / "map.vxw", flag, 0.05, "-o", "a.ply", status=2
    )
    assert f"{flag} is 0.05, but" in text


def test_maps_of_different_voxels_do_not_merge(scan, whole):
    voxweld("fuse", scan, "--voxel", 0.05, "--frames", "0:1", "--save-map", "coarse.vxw")
    text = voxweld("merge", whole / "map.vxw", "coarse.vxw", "-o", "both.vxw", status=1)
    assert "cannot merge coarse.vxw" in text and "0.05" in text and "0.03" in text
    assert os.listdir() == ["coarse.vxw"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "it is empty"),
        (lambda data: data[: len(data) // 2], "it is cut short"),
        (lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:], "it is damaged"),
        (lambda data: data[:8] + struct.pack("<ii", 3, ~3) + data[16:], "upgrade voxweld"),
        (lambda data: b"ply\n" + data, "it is not a voxweld map"),
    ],
)
def test_a_bad_map_gets_a_clear_error(scan, whole, spoil, cause):
    Path("bad.vxw").write_bytes(spoil(content(whole / "map.vxw")))
    for command in (
        ["mesh", "bad.vxw", "-o", "mesh.ply"],
        ["merge", whole / "map.vxw", "bad.vxw", "-o", "both.vxw"],
        ["fuse", scan, "--load-map", "bad.vxw", "-o", "mesh.ply"],
    ):
        text = voxweld(*command, status=1)
        assert "cannot read the map bad.vxw: " in text and cause in text
    assert os.listdir() == ["bad.vxw"]


def test_a_missing_map_or_a_folder_is_named():
    assert "gone.vxw: No such file" in voxweld("mesh", "gone.vxw", "-o", "a.ply", status=1)
    os.mkdir("folder")
    assert "folder: Is a directory" in voxweld("mesh", "folder", "-o", "a.ply", status=1)
