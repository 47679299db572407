"""tidy.py BUILD_FOLDER FILE...: runs clang-tidy on each C++ file once, on every core."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path


def copy_one_command_per_file(build: Path, folder: Path) -> None:
    """A file that several targets build would be checked once for each.

    nvcc's commands go too: clang-tidy borrows a neighbour's for a file that has none.
    """
    commands = json.loads((build / "compile_commands.json").read_text())
    by_file = {entry["file"]: entry for entry in commands if entry["file"].endswith(".cpp")}
    (folder / "compile_commands.json").write_text(json.dumps(list(by_file.values())))


def is_clean(folder: str, file: str) -> bool:
    # The commands are g++'s, and the build has already judged the compiler's warnings.
    command = ["clang-tidy", "--quiet", "-p", folder, "--extra-arg=-w", file]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    build, *files = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        copy_one_command_per_file(Path(build), Path(folder))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            clean = sum(pool.map(partial(is_clean, folder), files))
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    return 0 if clean == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
