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


def tidy_command(folder: str) -> list[str]:
    # The build's commands are g++'s: it has already judged the warnings, and it has omp.h.
    headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    extra = [f"--extra-arg={flag}" for flag in ("-w", f"-idirafter{headers}")]
    return ["clang-tidy-22", "--quiet", "-p", folder, *extra]


def is_clean(command: list[str], file: str) -> bool:
    result = subprocess.run([*command, file], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    build, *files = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        copy_one_command_per_file(Path(build), Path(folder))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            clean = sum(pool.map(partial(is_clean, tidy_command(folder)), files))
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    return 0 if clean == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
