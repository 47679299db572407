"""Serves the engine with the package's extras, from a process of its own.

So a library needs none of the caller's locks, and its crash costs no map. The engine writes lines
of `MOST_BYTES PAYLOAD_BYTES NAME`, each with its payload, to the socket that is standard input.
Each answer is its size as an int64, negative for an error's text, and then its bytes.

A recording shows itself as a folder of files. The empty name asks for the index: the recording's
kind, and a line for each file or, after a "!", for each warning.
"""

import importlib
import os
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Service:
    kind: str
    #: What reads each, by its name.
    files: dict[str, Callable[[], bytes]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    #: What takes a payload, by its name.
    actions: dict[str, Callable[[bytes], bytes]] = field(default_factory=dict)

    def add(self, name: str, content: str) -> None:
        self.files[name] = content.encode

    def answer(self, name: str, payload: bytes) -> bytes:
        if payload:
            return self.actions[name](payload)
        return self.files[name]() if name else self.index()

    def index(self) -> bytes:
        warnings = ["!" + " ".join(warning.split()) for warning in self.warnings]
        return "\n".join([self.kind, *warnings, *self.files]).encode(errors="replace")


def helper_command() -> list[str]:
    paths = [os.path.abspath(path) for path in sys.path]
    start = f"import sys; sys.path[:] = {paths!a}; from {__name__} import serve; serve()"
    return [sys.executable, "-c", start]


def _open(extra: str, *arguments: str) -> Service:
    try:
        service: Service = importlib.import_module(f"{__name__}.{extra}").read(*arguments)
    except ModuleNotFoundError as error:
        raise ValueError(
            f'it needs {error.name}; in voxweld\'s source, run: pip install ".[{extra}]"'
        ) from error
    return service


def serve() -> None:
    service = None
    with open(0, "rb", closefd=False) as requests, open(0, "wb", closefd=False) as answers:
        for line in requests:
            most, payload_size, name = line.decode().rstrip("\n").split(" ", 2)
            payload = requests.read(int(payload_size))
            try:
                service = service or _open(*sys.argv[1:])
                answer = service.answer(name, payload)
                if (size := len(answer)) > int(most):
                    raise ValueError(f"it has {size} bytes; the limit is {int(most) >> 20} MiB")
            # The libraries raise anything at damaged data.
            except Exception as error:
                answer = (str(error) or type(error).__name__)[:1000].encode(errors="replace")
                size = -len(answer)
            answers.write(struct.pack("q", size))
            answers.write(answer)
            answers.flush()
