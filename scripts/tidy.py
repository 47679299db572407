"""tidy.py BUILD_FOLDER FILE...: runs clang-tidy on each C++ file once, on every core.

A file that was clean is not checked again until it, a header, its flags or the checks change.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLEAN = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "voxweld", "clang-tidy")
TIDY = "clang-tidy-22"

Entry = dict[str, str]


def output_of(*words: str, cwd: str | None = None) -> str:
    return subprocess.check_output(words, text=True, cwd=cwd)


def one_command_per_file(build: Path) -> dict[Path, Entry]:
    """A file that several targets build would be checked once for each.

    nvcc's commands go too: clang-tidy borrows a neighbour's for a file that has none.
    """
    commands = json.loads((build / "compile_commands.json").read_text())
    return {Path(entry["file"]): entry for entry in commands if entry["file"].endswith(".cpp")}


@cache
def digest_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def verdict_file(entry: Entry, setup: str) -> Path | None:
    """Named after all that the verdict depends on. None if the file does not even preprocess."""
    words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    try:
        rule = output_of(*words, "-M", cwd=entry["directory"])
    except subprocess.CalledProcessError:
        return None
    inputs = [Path(entry["directory"], name) for name in shlex.split(rule.replace("\\\n", ""))[1:]]
    inputs += [folder / ".clang-tidy" for folder in Path(entry["file"]).parents]
    facts = [setup, *words, *(digest_of(file) for file in inputs if file.exists())]
    return CLEAN / hashlib.sha256("\n".join(facts).replace(str(ROOT), "").encode()).hexdigest()


def main() -> int:
    build, *files = sys.argv[1:]
    commands = one_command_per_file(Path(build))
    # The build's commands are g++'s: it has already judged the warnings, and it has omp.h.
    headers = output_of("g++", "-print-file-name=include").strip()
    tidy = [TIDY, "--quiet", "--extra-arg=-w", f"--extra-arg=-idirafter{headers}"]
    setup = output_of(TIDY, "--version") + " ".join(tidy)

    def is_clean(file: str) -> bool:
        entry = commands.get(Path(file).resolve())
        verdict = verdict_file(entry, setup) if entry else None
        if verdict and verdict.exists():
            return True
        result = subprocess.run([*tidy, "-p", folder, file], capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
        elif verdict:
            CLEAN.mkdir(parents=True, exist_ok=True)
            verdict.touch()
        return result.returncode == 0

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            clean = sum(pool.map(is_clean, files))
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    return 0 if clean == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
