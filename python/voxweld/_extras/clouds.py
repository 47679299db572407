"""A bag's PointCloud2 messages, as PCD files."""

from typing import Any

import numpy as np

_FLOAT_TYPES = {7: "f4", 8: "f8"}
_HEADER = (
    "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {0}\nHEIGHT 1\nPOINTS {0}\n"
    "DATA binary\n"
)


def cloud_file(cloud: Any) -> bytes:
    if cloud is None:
        raise ValueError("the message is damaged")
    if not (count := cloud.width * cloud.height):
        raise ValueError("it holds no points")
    fields = {field.name: field for field in cloud.fields if field.datatype in _FLOAT_TYPES}
    if not fields.keys() >= set("xyz"):
        raise ValueError("the cloud lacks float fields x, y and z")
    # Some drivers leave the step of a single row at 0.
    row_step = max(cloud.row_step, cloud.width * cloud.point_step)
    if len(cloud.data) < (cloud.height - 1) * row_step + cloud.width * cloud.point_step:
        raise ValueError("the message has fewer bytes than its points need")
    order, shape = ">" if cloud.is_bigendian else "<", (cloud.height, cloud.width)
    steps = row_step, cloud.point_step
    axes = [
        np.ndarray(shape, order + _FLOAT_TYPES[field.datatype], cloud.data, field.offset, steps)
        for field in map(fields.__getitem__, "xyz")
    ]
    return _HEADER.format(count).encode() + np.stack(axes, -1).astype("<f4").tobytes()
