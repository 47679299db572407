"""A video's pictures, numbered from 0."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import av

from . import Service
from .cursor import Cursor
from .images import ppm


def read(path: str) -> Service:
    # Stray Scanner stamps its first picture before the start, where the edit list would drop it.
    container = av.open(path, options={"ignore_editlist": "1", "protocol_whitelist": "file"})
    if not container.streams.video:
        raise ValueError("it holds no video")
    stream = container.streams.video[0]
    stream.thread_type = "AUTO"
    packets = [(p.pts, p.is_keyframe) for p in container.demux(stream) if p.pts is not None]
    times = sorted(time for time, _ in packets)
    numbers = {time: number for number, time in enumerate(times)}
    starts = sorted(time for time, is_keyframe in packets if is_keyframe)

    def begin(number: int) -> Iterator[tuple[int, av.VideoFrame]]:
        start = max((time for time in starts if time <= times[number]), default=times[0])
        container.seek(start, stream=stream)
        for packet in container.demux(stream):
            with suppress(av.InvalidDataError):
                for frame in stream.decode(packet):
                    if frame.pts in numbers:
                        yield numbers[frame.pts], frame

    cursor = Cursor(begin)

    def picture(number: int) -> bytes:
        return ppm(cursor[number].to_ndarray(format="rgb24"))

    return Service("", {f"{i:07}.ppm": partial(picture, i) for i in range(len(times))})
