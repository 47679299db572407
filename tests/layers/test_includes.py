"""Each folder includes only those before it in docs/architecture.md's table."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENGINE = [
    "core",
    "device",
    "frame",
    "map",
    "fusion",
    "render",
    "tracking",
    "meshing",
    "fields",
    "engine",
    "slam",
    "model",
]
# These see the engine through its public headers alone, but for what the job needs.
CLIENTS = {
    "io": [],
    "job": ["io"],
    "simulate": ["io"],
    "cli": ["io", "job", "simulate"],
    "kinfu": [],
}
JOB_NEEDS = [
    ("job", "slam/two_pass.hpp"),
    ("job", "map/resample.hpp"),
    ("job", "core/lidar_axes.hpp"),
]
FOLDERS = {"simulate": ROOT / "tools/simulate", "cli": ROOT / "cli", "kinfu": ROOT / "adapters/pcl"}


def includes_in(folder):
    files = [
        file for file in folder.rglob("*") if file.suffix in (".cpp", ".hpp", ".cu", ".cuh", ".h")
    ]
    assert files, folder
    for file in files:
        for header in re.findall(
            r'^\s*#\s*include\s*["<](.+/.+)[">]', file.read_text(), re.MULTILINE
        ):
            yield file.relative_to(ROOT).as_posix(), header


def violations(layer, allowed):
    return [
        (file, header)
        for file, header in includes_in(FOLDERS.get(layer, ROOT / "src" / layer))
        if header.partition("/")[0] in {*ENGINE, *CLIENTS, ".."} - {layer, *allowed}
        and (layer, header) not in JOB_NEEDS
    ]


def test_every_folder_has_its_place():
    folders = {folder.name for folder in (ROOT / "src").iterdir() if folder.is_dir()}
    assert folders == {*ENGINE, *CLIENTS} - set(FOLDERS)


def test_the_engines_layers_include_only_those_before_them():
    for i, layer in enumerate(ENGINE):
        assert violations(layer, ENGINE[:i]) == []


def test_the_rest_use_only_the_engines_public_headers():
    for layer, allowed in CLIENTS.items():
        assert violations(layer, allowed) == []


def test_a_layer_that_reaches_too_far_is_noticed():
    assert violations("fusion", ["core", "device", "frame"]) != []


def test_public_headers_include_no_private_one_and_the_kit_nothing_of_the_engine():
    for file, header in includes_in(ROOT / "include"):
        assert header.partition("/")[0] not in {*ENGINE, *CLIENTS, ".."}, file
        if "/kit/" in file or "/compat/" in file:
            assert not re.fullmatch(r"voxweld/\w+\.hpp", header), file
