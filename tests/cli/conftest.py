import shutil

import pytest

pytest.register_assert_rewrite("command")

from command import FRAMES, HEIGHT, WIDTH, voxweld  # noqa: E402


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    voxweld("simulate", folder, "--frames", FRAMES, "--size", f"{WIDTH}x{HEIGHT}")
    return folder


@pytest.fixture
def own_scan(scan, tmp_path):
    """A copy that the test may change."""
    return shutil.copytree(scan, tmp_path / "scan")
