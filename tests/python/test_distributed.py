"""Dask, on a local cluster of worker processes."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from scenes import assert_same_geometry, command

import voxweld

dask = pytest.importorskip("distributed")

from dask.system import CPU_COUNT  # noqa: E402

from voxweld.distributed import fuse_scan, fuse_scans  # noqa: E402

OPTIONS = {"voxel_size": 0.02, "device": "cpu", "threads": 1}


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with dask.LocalCluster(host="127.0.0.1", **settings) as cluster, dask.Client(cluster) as client:
        yield client


def single_run(folder, **scan_options):
    volume = voxweld.Volume(**OPTIONS)
    for frame in voxweld.open_scan(folder, quiet=True, **scan_options):
        volume.integrate(frame)
    return volume


@pytest.mark.parametrize("shard_frames", [None, 5])
def test_shards_give_a_single_runs_geometry(client, scan, shard_frames):
    volume = fuse_scan(client, scan, shard_frames=shard_frames, **OPTIONS)
    assert_same_geometry(volume, single_run(scan))


def test_shards_keep_to_the_chosen_frames(client, scan):
    chosen = {"frames": slice(3, 20, 2), "color": False}
    volume = fuse_scan(client, scan, shard_frames=2, scan_options=chosen, **OPTIONS)
    assert_same_geometry(volume, single_run(scan, **chosen))


@pytest.mark.parametrize("shard_frames", [1, 5])
def test_a_faulty_frame_is_skipped_as_in_a_single_run(client, damaged_scan, shard_frames):
    with pytest.warns(voxweld.ScanWarning, match="frame-000005") as caught:
        volume = fuse_scan(client, damaged_scan, shard_frames=shard_frames, **OPTIONS)
    assert sum(warning.category is voxweld.ScanWarning for warning in caught) == 1
    assert_same_geometry(volume, single_run(damaged_scan))


def test_many_scans_are_fused_or_tracked_and_fail_alone(client, scan):
    unposed = shutil.copytree(scan, "unposed", ignore=shutil.ignore_patterns("*.pose.txt"))
    posed, absent, tracked = fuse_scans(client, [scan, "absent", unposed], **OPTIONS)
    assert_same_geometry(posed.result(), single_run(scan))
    with pytest.raises(voxweld.Error, match="absent"):
        absent.result()
    flags = ("--voxel", OPTIONS["voxel_size"], "--device", "cpu", "--world", "first-camera")
    command("fuse", unposed, *flags, "--save-map", "a")
    assert_same_geometry(tracked.result(), voxweld.Volume.load("a"))
    (told_to_track,) = fuse_scans(client, [scan], track=True, **OPTIONS)
    assert_same_geometry(told_to_track.result(), voxweld.Volume.load("a"))


def test_wrong_arguments_are_refused(client, scan):
    with pytest.raises(TypeError, match="no option 'voxel'"):
        fuse_scan(client, scan, voxel=0.02)
    with pytest.raises(ValueError, match="shard_frames is 0"):
        fuse_scan(client, scan, shard_frames=0)
    with pytest.raises(TypeError, match="must be a list"):
        fuse_scans(client, scan)
    with pytest.raises(voxweld.Error, match="min_depth or max_depth"):
        fuse_scan(client, scan, max_depth=0.2, **OPTIONS)
    with pytest.raises(voxweld.Error, match="min_depth or max_depth"):
        fuse_scans(client, [scan], max_depth=0.2, **OPTIONS)[0].result()


def test_a_workers_warnings_reach_the_client(client, damaged_scan):
    with pytest.warns(voxweld.ScanWarning, match="damaged: skipped frame-000005"):
        fuse_scans(client, [damaged_scan], **OPTIONS)[0].result()


def test_tasks_share_their_machines_cores(client, scan):
    def threads(scans, **options):
        futures = fuse_scans(client, [scan] * scans, voxel_size=0.05, device="cpu", **options)
        # Read where it was made: a pickle takes its new machine's count.
        dask.wait(futures)
        (worker,) = client.who_has(futures[:1])[futures[0].key]
        return client.submit(lambda v: v._options.threads, futures[0], workers=worker).result()

    assert threads(1) == CPU_COUNT
    assert threads(2) == max(CPU_COUNT // 2, 1)
    assert threads(1, threads=3) == 3


def test_a_worker_killed_midway_changes_nothing(client, scan):
    marker = Path("killed").absolute()

    class DieInTheThirdShard(dask.WorkerPlugin):
        """The first worker to get there dies, with the maps of its earlier shards."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and "fuse_shard" in key
            if self.started == 3 and not marker.exists():
                marker.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)

    before = set(client.run(os.getpid).values())
    client.register_plugin(DieInTheThirdShard())
    volume = fuse_scan(client, scan, shard_frames=2, **OPTIONS)
    assert int(marker.read_text()) in before - set(client.run(os.getpid).values())
    assert_same_geometry(volume, single_run(scan))
