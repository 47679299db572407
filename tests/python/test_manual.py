"""Runs each page's Python examples in order, in a folder that holds a scan named `scan`."""

import re
from pathlib import Path

import pytest

import voxweld

ROOT = Path(__file__).parents[2]
#: The examples that use these run only where they are installed.
PEERS = {"torch": r"\btorch\b", "open3d": r"\bo3d\b", "distributed": r"\bdistributed\b"}


def peer_of(example):
    return next((peer for peer, use in PEERS.items() if re.search(use, example)), None)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


CASES = [
    (page, peer)
    for page in ("README.md", "docs/python.md", "docs/open3d.md")
    for peer in (None, *PEERS)
    if peer is None or ((ROOT / page).exists() and peer in map(peer_of, examples(page)))
]


@pytest.mark.parametrize(("page", "peer"), CASES)
def test_the_examples_run_and_write_a_mesh(page, peer, scan):
    if peer:
        pytest.importorskip(peer)
    Path("scan").symlink_to(scan)
    names = {"__name__": "__main__"}
    if page == "README.md":
        names["views"] = [tuple(frame) for frame in voxweld.open_scan("scan")]
    for number, example in enumerate(examples(page), 1):
        if peer_of(example) in (None, peer):
            if "cuda:0" not in voxweld.devices():
                example = example.replace('"cuda"', '"cpu"')
            exec(compile(example, f"{page}, example {number}", "exec"), names)
    headers = [file.read_bytes()[:1000] for file in Path().glob("*.ply")]
    assert any(re.search(rb"element face [1-9]\d{3}", header) for header in headers)
