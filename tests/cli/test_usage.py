import os
import re
from pathlib import Path

import numpy as np
import pytest
from command import FRAMES, content, frame_file, true_poses, voxweld
from PIL import Image

MANUAL = Path(__file__).parents[2] / "docs" / "command.md"


def test_version():
    assert re.fullmatch(r"voxweld \d+\.\d+\.\d+\n", voxweld("--version"))


@pytest.mark.parametrize("subcommand", ["", "eval", "fuse", "info", "merge", "mesh", "simulate"])
def test_help_has_examples_and_the_manual_has_its_flags(subcommand):
    text = voxweld(*subcommand.split(), "--help")
    assert re.search(rf"Examples?:\n  voxweld {subcommand}", text)
    flags = set(re.findall(r"--[a-z-]+", text))
    assert flags <= set(re.findall(r"--[a-z-]+", MANUAL.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "flags",
    [
        "--voxel 0",
        "--voxel -0.01",
        "--voxel nan",
        "--voxel inf",
        "--voxel 1cm",
        "--voxel 0,01",
        "--truncation 0",
        "--truncation 0.0001",
        "--min-depth 5 --max-depth 4",
        "--max-depth 0",
        "--depth-scale -1000",
        "--frames 5",
        "--frames 5:5",
        "--frames -1:5",
        "--frames 0:5:0",
        "--frames 0:5:1:2",
        "--intrinsics 500,500,320",
        "--intrinsics 0,500,320,240",
        "--intrinsics 500,500,x,240",
        "--device gpu",
        "--device cuda:-1",
        "--threads -1",
        "--threads 1.5",
        "--max-memory 0",
        "--max-memory lots",
        "--max-memory 99999999T",
        "--min-weight -1",
        "--min-component -1",
        "--carve --no-carve",
        "--cloud cloud.obj",
        "--cloud mesh.ply",
        "--preview picture.jpg",
        "--save-map map.ply",
        "--report ./mesh.ply",
        "--poses path.txt --trajectory path.txt",
        "--trajectory path.json",
        "--trajectory-format euroc",
        "--colour",
        "--voxel",
    ],
)
def test_wrong_usage_exits_2_and_names_the_flag(scan, flags):
    text = voxweld("fuse", scan, "-o", "mesh.ply", *flags.split(), status=2)
    assert flags.split()[0] in text
    assert not os.listdir()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", "subcommand"),
        ("fuze", "fuze"),
        ("fuse -o mesh.ply", "INPUT"),
        ("fuse scan", "-o"),
        ("fuse scan -o mesh.fbx", ".ply, .obj, .stl or .glb"),
        ("mesh room.vxw", "-o"),
        ("merge a.vxw b.vxw", "--output"),
        ("merge a.vxw b.vxw -o mesh.ply", "voxweld mesh"),
        ("simulate scan --size 640", "--size"),
        ("simulate scan --frames 0", "--frames"),
        ("simulate scan --scene castle", "room, object, flat or ring"),
    ],
)
def test_an_incomplete_command_exits_2(arguments, named):
    assert named in voxweld(*arguments.split(), status=2)


def test_failures_exit_1_and_name_their_cause(scan):
    assert "nowhere" in voxweld("fuse", "nowhere", "-o", "mesh.ply", status=1)
    assert "cuda:99" in voxweld("fuse", scan, "-o", "mesh.ply", "--device", "cuda:99", status=1)
    assert not os.listdir()


def test_control_characters_in_a_name_do_not_reach_the_terminal():
    text = voxweld("info", "red\x1b[31m{}", status=1)
    assert "\x1b" not in text
    assert r"red\x1b[31m{}" in text


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (b"a\nvoxweld: error", rb"a\x0avoxweld: error"),
        ("a\u009b31m".encode(), rb"a\xc2\x9b31m"),
        (b"a\x9b31m", rb"a\x9b31m"),
        ("a\u202eb".encode(), rb"a\xe2\x80\xaeb"),
        ("sala ś € --frames".encode(), "sala ś € --frames".encode()),
        (b"caf\xe9", b"caf\xe9"),
    ],
)
def test_a_name_cannot_forge_a_line_and_is_otherwise_shown_as_it_is(name, shown):
    with open("errors", "wb") as errors:
        voxweld("info", os.fsdecode(name), status=1, stderr=errors)
    assert content("errors").startswith(b"voxweld: error: " + shown + b": ")


def test_info_alone_lists_the_devices():
    assert voxweld("info").startswith("cpu ")


def test_info_says_what_a_scan_holds_and_where_from(scan):
    text = voxweld("info", scan)
    depth = np.array(Image.open(frame_file(scan, 0, "depth.png"))) / 1000
    assert f"{FRAMES} frames of 160x120" in text
    assert re.search(r"fx 131.25, fy 131.25, cx 79.5, cy 59.5 \(.*camera-intrinsics.txt", text)
    assert "1000 units a metre (" in text
    assert f"{depth[depth > 0].min():.3g} to {depth.max():.3g} m" in text
    assert f"{FRAMES} of {FRAMES} frames" in text
    assert "warning" not in text
    assert re.search(r"--depth-scale.*warning", voxweld("info", scan, "--depth-scale", 1), re.S)


def test_simulate_is_repeatable_and_its_flags_change_the_scan():
    def first_depth(name, *flags, threads="2"):
        environment = os.environ | {"OMP_NUM_THREADS": threads}
        voxweld("simulate", name, "--frames", 2, "--size", "65x49", *flags, env=environment)
        return content(frame_file(name, 0, "depth.png"))

    plain = first_depth("deep/plain")
    assert first_depth("again", threads="1") == plain
    assert first_depth("other", "--seed", 1) != plain
    assert first_depth("clean", "--no-noise") != plain


def test_simulated_depth_and_poses_put_the_floor_where_it_is():
    voxweld("simulate", "scan", "--frames", 3, "--size", "64x48", "--no-noise")
    (fx, _, cx), (_, fy, cy), _ = np.loadtxt("scan/camera-intrinsics.txt")
    for number, pose in enumerate(true_poses("scan")):
        z = np.array(Image.open(frame_file("scan", number, "depth.png"))) / 1000
        v, u = np.indices(z.shape)
        points = np.stack([(u - cx) * z / fx, (v - cy) * z / fy, z], -1)
        assert (points @ pose[1, :3] + pose[1, 3]).max() == pytest.approx(1.3, abs=0.001)


def test_simulate_leaves_a_folder_with_files_alone():
    Path("notes.txt").write_text("mine")
    assert "not empty" in voxweld("simulate", ".", status=1)
    assert "notes.txt" in voxweld("simulate", "notes.txt", status=1)
    assert os.listdir() == ["notes.txt"]
