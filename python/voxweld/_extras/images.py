"""Images in the formats that the engine reads fastest."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray


def npy(image: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(image))
    return file.getvalue()


def ppm(rgb: NDArray[Any]) -> bytes:
    return b"P6 %d %d 255\n" % (rgb.shape[1], rgb.shape[0]) + rgb.tobytes()
