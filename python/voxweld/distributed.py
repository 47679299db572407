"""Fusion on a Dask cluster. It needs the `distributed` extra.

Every worker must have voxweld, and see the scans at the same paths as the caller. Tasks depend on
nothing but their arguments, so Dask runs those of a lost worker again.
"""

import math
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _core
from ._arguments import count
from ._errors import Error, FusionWarning, ScanWarning
from ._job import fuse
from ._results import Path
from ._scan import open_scan
from ._volume import Volume, engine_options

try:
    from dask.system import CPU_COUNT
    from distributed import Client, Future, get_worker, warn
    from distributed.comm.addressing import get_address_host
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "voxweld.distributed needs Dask: pip install 'dask[distributed]'", name=error.name
    ) from error

__all__ = ["fuse_scan", "fuse_scans"]

# A few shards for each thread even out the load, and a lost one is soon made again.
_SHARDS_PER_THREAD = 4
_FEWEST_SHARD_FRAMES = 32


class _Part(NamedTuple):
    """A map as its file's bytes, which no task can change and any worker can hold."""

    map: bytes
    frames: int
    warnings: list[tuple[type[Warning], str]]
    #: For each frame of a shard that failed, the cause.
    failures: list[str]


def _tasks_by_host(client: Client, tasks: int) -> dict[str, int]:
    """How many of so many tasks each machine may run at once."""
    threads: Counter[str] = Counter()
    for address, own in client.nthreads().items():
        threads[get_address_host(address)] += own
    return {host: min(slots, tasks) for host, slots in threads.items()}


def _worker_volume(options: dict[str, Any], tasks_by_host: dict[str, int]) -> Volume:
    """By default it takes its share of the cores. OpenMP's own count is 1 under Dask."""
    worker = get_worker()
    tasks = tasks_by_host.get(get_address_host(worker.address), worker.state.nthreads)
    asked = engine_options(options).threads
    settings: dict[str, Any] = options | {"threads": asked or max(CPU_COUNT // tasks, 1)}
    volume = Volume(**settings)
    # Its pickle may open on a machine of another size.
    volume._settings["threads"] = asked
    return volume


def _survey(path: str, options: dict[str, Any]) -> tuple[range, list[str]]:
    info = open_scan(path, **options).info
    chosen = options.get("frames") or slice(None)
    positions = range(info.total_frames)[chosen.start : chosen.stop : chosen.step]
    return positions, info.corrections + info.warnings


def _fuse_shard(
    path: str,
    scan_options: dict[str, Any],
    positions: range,
    shard: range,
    volume_options: dict[str, Any],
    tasks_by_host: dict[str, int],
) -> _Part:
    volume = _worker_volume(volume_options, tasks_by_host)
    # The whole scan is opened, since a shard's own frames might set the reader up otherwise.
    options: dict[str, Any] = {"threads": volume._options.threads} | scan_options
    run = fuse(open_scan(path, **options), volume, shard=shard)
    notes: list[tuple[type[Warning], str]] = [
        (ScanWarning, str(problem)) for problem in run.problems
    ]
    # Alone, a shard that fails is no failure of the whole.
    errors = run.errors if len(run.problems) < len(shard) or run.fused else []
    frames = f"frames {positions[shard[0]]} to {positions[shard[-1]]}"
    notes += [(FusionWarning, f"{frames}: {text}") for text in run.warnings + errors]
    failures = [notes[-1][1]] * len(shard) if errors else []
    return _Part(volume._engine.to_bytes(), run.fused, notes, failures)


def _merge(first: _Part, second: _Part) -> _Part:
    on_cpu = engine_options({"device": "cpu"})
    both = _core.Volume.from_bytes(first.map, on_cpu)
    both.merge(_core.Volume.from_bytes(second.map, on_cpu))
    return _Part(
        both.to_bytes(),
        first.frames + second.frames,
        first.warnings + second.warnings,
        first.failures + second.failures,
    )


def fuse_scan(
    client: Client,
    path: Path,
    *,
    shard_frames: int | None = None,
    scan_options: Mapping[str, Any] | None = None,
    **volume_options: Any,
) -> Volume:
    """Fuses a posed scan in shards across the workers, and merges their maps in a tree.

    The geometry equals a single run's, bit for bit; colours may differ by rounding. Faulty frames
    are skipped, with a warning here.

    Args:
        shard_frames: Frames for each task. By default there are a few tasks for each thread.
        scan_options: Arguments for open_scan.
        volume_options: Arguments for Volume. `device` is the workers'.

    Returns:
        The map, on this machine's "auto" device, or on its CPU if `device` is "cpu".
    """
    asked = engine_options(volume_options)
    if shard_frames is not None and count("shard_frames", shard_frames) == 0:
        raise ValueError("shard_frames is 0, but must be at least 1")
    folder = os.path.abspath(path)
    options = _for_workers(scan_options) | {"poses": "required"}
    positions, suspicions = client.submit(_survey, folder, options, pure=False).result()
    for suspicion in suspicions:
        warnings.warn(suspicion, ScanWarning, stacklevel=2)

    shard_count = _SHARDS_PER_THREAD * max(sum(client.nthreads().values()), 1)
    size = int(shard_frames or max(math.ceil(len(positions) / shard_count), _FEWEST_SHARD_FRAMES))
    tasks_by_host = _tasks_by_host(client, math.ceil(len(positions) / size))
    # Files may change between calls, so no task may pass for an earlier one.
    parts = [
        client.submit(
            _fuse_shard,
            folder,
            options,
            positions,
            range(len(positions))[i : i + size],
            volume_options,
            tasks_by_host,
            pure=False,
        )
        for i in range(0, len(positions), size)
    ]
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=False)
        odd_one = parts[-1:] if len(parts) % 2 else []
        parts = [client.submit(_merge, *pair, priority=1) for pair in pairs] + odd_one
    whole: _Part = parts[0].result()

    if 2 * len(whole.failures) > len(positions):
        raise Error(f"most of {folder} could not be fused; {whole.failures[0]}")
    if whole.frames == 0:
        raise Error(f"no frame of {folder} could be fused; {whole.warnings[0][1]}")
    for category, message in whole.warnings:
        warnings.warn(message, category, stacklevel=2)
    asked.device = "cpu" if asked.device == "cpu" else "auto"
    volume = Volume.__new__(Volume)
    volume._adopt(_core.Volume.from_bytes(whole.map, asked), asked)
    return volume


def _for_workers(scan_options: Mapping[str, Any] | None) -> dict[str, Any]:
    options: dict[str, Any] = dict(scan_options or {}) | {"quiet": True}
    if options.get("poses_file") is not None:
        options["poses_file"] = os.path.abspath(options["poses_file"])
    return options


def _fuse_whole(
    path: str,
    track: bool,
    scan_options: dict[str, Any],
    volume_options: dict[str, Any],
    tasks_by_host: dict[str, int],
) -> Volume:
    volume = _worker_volume(volume_options, tasks_by_host)
    defaults = {"threads": volume._options.threads} | ({"poses": "optional"} if track else {})
    options: dict[str, Any] = defaults | scan_options
    scan = open_scan(path, **options)
    run = fuse(scan, volume, track=bool(track))
    # Unlike warnings.warn, Dask's reaches the client.
    for fault in [*scan.info.corrections, *scan.info.warnings, *run.problems]:
        warn(f"{path}: {fault}", ScanWarning)
    if run.lost:
        warn(f"{run.lost} frames of {path} could not be tracked", FusionWarning)
    for warning in run.warnings:
        warn(f"{path}: {warning}", FusionWarning)
    if run.errors:
        raise Error(f"{path}: {run.errors[0]}")
    return volume


def fuse_scans(
    client: Client,
    paths: Iterable[Path],
    *,
    track: bool = False,
    scan_options: Mapping[str, Any] | None = None,
    **volume_options: Any,
) -> "list[Future[Volume]]":
    """Starts one task for each scan, and returns at once. A scan that fails stops no other.

    Its warnings are given here as each task ends, from a thread of the client's.

    Args:
        track: Ignores the scans' poses. A scan without poses is always tracked.
        scan_options: Arguments for open_scan.
        volume_options: Arguments for Volume.

    Returns:
        A future Volume for each path. Pass it to `client.submit` to mesh or save it where it lies.
    """
    if isinstance(paths, str | os.PathLike):
        raise TypeError(f"paths is the one path {paths!r}, but must be a list of them")
    engine_options(volume_options)
    options = _for_workers(scan_options)
    folders = [os.path.abspath(path) for path in paths]
    tasks_by_host = _tasks_by_host(client, len(folders))
    return [
        client.submit(
            _fuse_whole, folder, track, options, volume_options, tasks_by_host, pure=False
        )
        for folder in folders
    ]
