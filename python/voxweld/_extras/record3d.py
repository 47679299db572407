"""Record3D's .r3d file, zipped or not, in the layout of its own EXR export."""

import json
import re
import zipfile
from functools import partial
from pathlib import Path

import lzfse
import numpy as np

from . import Service
from .images import npy

_MOST_BYTES = 256 << 20
#: Those of the LiDAR and of the front camera. Old files do not state theirs.
_USUAL_SIDES = {256 * 192: (256, 192), 640 * 480: (640, 480)}


def read(path: str, *_topics: str) -> Service:
    root = Path(path) if Path(path).is_dir() else zipfile.Path(path)

    def content(name: str) -> bytes:
        with (root / name).open("rb") as file:
            data: bytes = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise ValueError(f"{name} passes the limit of {_MOST_BYTES >> 20} MiB")
        return data

    if not (root / "metadata").exists():
        raise ValueError("it has no metadata, as Record3D's files do")
    metadata = json.loads(content("metadata"))

    def array(name: str, dtype: str) -> bytes:
        values = np.frombuffer(lzfse.decompress(content(name)), dtype)
        if metadata["dw"]:
            return npy(values.reshape(metadata["dh"], metadata["dw"]))
        sides = _USUAL_SIDES[values.size]
        return npy(values.reshape(sides if metadata["h"] > metadata["w"] else sides[::-1]))

    recording = Service("Record3D")
    metadata.setdefault("dw", 0)
    recording.add("metadata.json", json.dumps(metadata))
    for file in (root / "rgbd").iterdir():
        name = f"rgbd/{file.name}"
        if found := re.fullmatch(r"(\d+)\.(depth|conf|jpg)", file.name):
            folder, reader = {
                "depth": ("depth/{}.npy", partial(array, name, "<f4")),
                "conf": ("confidence/{}.npy", partial(array, name, "u1")),
                "jpg": ("rgb/{}.jpg", partial(content, name)),
            }[found[2]]
            recording.files[folder.format(found[1])] = reader
    return recording
