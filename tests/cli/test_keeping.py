"""No run costs the user a file."""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from command import COARSE, FRAMES, content, finish, frame_file, fuse, report, start, voxweld

LONG = 2000
OUTPUTS = {
    "-o": "a.ply",
    "--cloud": "a.pcd",
    "--save-map": "a.vxw",
    "--trajectory": "a.txt",
    "--preview": "a.png",
}
ALL_OUTPUTS = [word for pair in OUTPUTS.items() for word in pair]


@pytest.fixture(scope="module")
def long_scan(scan, tmp_path_factory):
    """The scan, then damaged frames whose warnings fill a pipe, then two good frames."""
    folder = shutil.copytree(scan, tmp_path_factory.mktemp("long") / "scan")
    for number in range(FRAMES, LONG):
        for ending in ("pose.txt", "color.png", "depth.png"):
            if ending == "depth.png" and number < LONG - 2:
                frame_file(folder, number, ending).touch()
            else:
                frame_file(folder, number, ending).symlink_to(frame_file(".", 0, ending))
    return folder


def midway(long_scan, *arguments, **options):
    """A run that is fusing, and cannot end until finish() reads its warnings."""
    process = start("fuse", long_scan, *COARSE, *arguments, **options)
    assert "frame-000012" in process.stderr.readline()
    return process


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_writes_what_was_fused(long_scan, sent):
    def heed_it():
        signal.signal(sent, signal.SIG_DFL)

    process = midway(long_scan, *ALL_OUTPUTS, "--report", "report.json", preexec_fn=heed_it)
    process.send_signal(sent)
    process.send_signal(sent)
    assert "interrupted after" in finish(process)

    run = report()
    assert (run["stopped"], run["fused"]) == ("interrupt", FRAMES + 1)
    assert len(np.loadtxt("a.txt")) == run["fused"]
    fuse(long_scan, "--frames", f"0:{LONG - 1}", "-o", "expected.ply", "--save-map", "expected.vxw")
    assert content("a.ply") == content("expected.ply")
    assert content("a.vxw") == content("expected.vxw")


def test_under_nohup_a_hang_up_changes_nothing(long_scan):
    def ignore_it():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    process = midway(long_scan, "--report", "report.json", preexec_fn=ignore_it)
    process.send_signal(signal.SIGHUP)
    finish(process)
    assert report()["stopped"] is None


def test_an_interrupted_run_writes_beside_earlier_files(long_scan):
    for name in [*OUTPUTS.values(), "a.partial.ply"]:
        Path(name).write_text("earlier")
    process = midway(long_scan, *ALL_OUTPUTS)
    process.terminate()
    text = finish(process)
    for name in OUTPUTS.values():
        part = "a.partial-2.ply" if name == "a.ply" else name.replace(".", ".partial.")
        assert content(name) == b"earlier" and len(content(part)) > 100
        assert f"kept the earlier {name}; this run's part is in {part}" in text
    assert content("a.partial.ply") == b"earlier"


@pytest.mark.parametrize(
    "flags", ["--voxel 0.03 --min-weight 1000", "--voxel 0.025 --max-memory 8M"]
)
def test_a_failed_run_writes_beside_earlier_files(flags):
    voxweld("simulate", "scan", "--frames", 48, "--size", "160x120")
    for name in OUTPUTS.values():
        Path(name).write_text("earlier")
    text = voxweld("fuse", "scan", *ALL_OUTPUTS, *flags.split(), status=1)
    assert {content(name) for name in OUTPUTS.values()} == {b"earlier"}
    assert "a.partial.vxw" in text
    voxweld("mesh", "a.partial.vxw", "-o", "part.ply")


def test_a_whole_run_replaces_through_a_link_and_keeps_the_mode(scan):
    os.mkdir("store")
    Path("store/a.vxw").write_text("earlier")
    os.chmod("store/a.vxw", 0o600)
    os.symlink("store/a.vxw", "a.vxw")
    voxweld("fuse", scan, *COARSE, "--save-map", "a.vxw")
    assert Path("a.vxw").is_symlink() and content("a.vxw").startswith(b"VOXWELD")
    assert os.listdir("store") == ["a.vxw"] and os.stat("a.vxw").st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("flag", "name", "others"),
    [
        ("--preview", "frame-000003.depth.png", "--frames :2"),
        ("--preview", "frame-000003.color.png", "--no-color"),
        ("--trajectory", "frame-000009.pose.txt", "--poses track --frames :2"),
        ("--report", "camera-intrinsics.txt", "--intrinsics 131,131,80,60"),
        ("--save-map", "camera-intrinsics.txt", ""),
    ],
)
def test_no_output_replaces_a_file_of_the_scan(own_scan, flag, name, others):
    earlier = content(own_scan / name)
    os.symlink(own_scan / name, name)
    for path in (own_scan / name, name):
        text = voxweld("fuse", own_scan, flag, path, *others.split(), status=2)
        assert f"{flag} {path} would replace a file of the scan" in text
    assert content(own_scan / name) == earlier


def test_outputs_may_lie_in_the_scans_folder(own_scan):
    for _ in range(2):
        voxweld("fuse", ".", *COARSE, *ALL_OUTPUTS, cwd=own_scan)
    assert not list(own_scan.glob("*partial*"))


def test_one_run_at_a_time_carries_on_in_a_map(scan, long_scan):
    voxweld("fuse", scan, *COARSE, "--save-map", "a.vxw")
    carry_on = ["--load-map", "a.vxw", "--save-map", "a.vxw"]
    first = midway(long_scan, *carry_on)
    for second in (["fuse", scan, *carry_on], ["merge", "a.vxw", "a.vxw", "-o", "a.vxw"]):
        assert "another run is writing a.vxw" in voxweld(*second, status=1)
    voxweld("mesh", "a.vxw", "-o", "a.ply")
    first.kill()
    first.communicate()
    voxweld("fuse", scan, *carry_on)


def test_a_map_that_another_program_wrote_meanwhile_is_kept(scan, long_scan):
    voxweld("fuse", scan, *COARSE, "--save-map", "a.vxw")
    process = midway(long_scan, "--load-map", "a.vxw", "--save-map", "a.vxw")
    Path("new").write_text("theirs")
    os.replace("new", "a.vxw")
    assert "a.partial.vxw" in finish(process, status=1)
    assert content("a.vxw") == b"theirs"


@pytest.mark.parametrize(
    ("name", "mode"),
    [("/dev/stdout", "a"), ("/dev/stdout", "w"), ("/dev/fd/1", "a"), ("log", "a")],
)
def test_an_output_to_a_redirected_stream_joins_what_is_there(scan, name, mode):
    with open("log", mode) as log:
        print("earlier", file=log, flush=True)
        voxweld("fuse", scan, *COARSE, "--trajectory", name, "--report", name, stdout=log)
    text = Path("log").read_text()
    places = [text.index(part) for part in ("earlier", "Layout", "\n11 ", '"fused": 12', "Time")]
    assert places == sorted(places) and os.listdir() == ["log"]
