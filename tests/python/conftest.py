import shutil

import pytest

import voxweld

pytest.register_assert_rewrite("forms", "scenes")

from scenes import SCAN_FRAMES, command  # noqa: E402


def pytest_configure(config):
    for category in ("FusionWarning", "ScanWarning"):
        config.addinivalue_line("filterwarnings", f"error::voxweld.{category}")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["cpu", "cuda:0"])
def device(request):
    if request.param not in voxweld.devices():
        pytest.skip("needs a GPU")
    return request.param


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    command("simulate", folder, "--frames", SCAN_FRAMES, "--size", "160x120")
    return folder


@pytest.fixture
def damaged_scan(scan, tmp_path):
    """Frame 5 has no readable depth."""
    folder = shutil.copytree(scan, tmp_path / "damaged")
    (folder / "frame-000005.depth.png").write_bytes(b"not an image")
    return folder


@pytest.fixture(scope="session")
def clean(scan):
    from forms import Clean

    return Clean(scan)
