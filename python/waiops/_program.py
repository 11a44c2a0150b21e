"""Runs the `waiops` program. All that needs LLVM goes through here, so none enters this process."""

import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ._errors import REFUSAL_CODES, Error, error
from ._files import PathLike


def find_program() -> Path:
    """The `waiops` program: $WAIOPS_PROGRAM, or else the one in this package's build tree, in
    this Python's environment or on the PATH. Raises CompilerNotFound."""
    if named := os.environ.get("WAIOPS_PROGRAM"):
        if found := shutil.which(named):
            return Path(found).absolute()
        raise error("no_compiler", f"WAIOPS_PROGRAM is '{named}', which is not a program")
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    build = Path(__file__).parent.parent.parent
    if (build / "CMakeCache.txt").exists():
        folders.insert(0, str(build / "bin"))
    if found := shutil.which("waiops", path=os.pathsep.join(folders)):
        return Path(found).absolute()
    raise error(
        "no_compiler",
        "compiling, checking and importing need the `waiops` program, which is not on the PATH. "
        "Install the waiops tools package, or run ./setup.sh in a checkout and set WAIOPS_PROGRAM "
        "to its build/bin/waiops. A bundle (.waib) compiled elsewhere loads without it",
    )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="waiops-") as name:
        yield Path(name).absolute()


def run(*arguments: PathLike, program: str = "waiops") -> str:
    """Gives what the program printed, or raises its failure. Others lie beside `waiops`."""
    path = find_program()
    if program != "waiops":
        path = path.resolve().with_name(program)
    try:
        done = subprocess.run(
            [path, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as cause:
        raise error("no_compiler", f"cannot run '{path}': {cause.strerror}") from cause
    if done.returncode:
        raise _failure(path, done)
    return done.stdout


def _failure(program: Path, done: subprocess.CompletedProcess[str]) -> Error:
    lines = [line.removeprefix("waiops: ") for line in done.stderr.split("\n")]
    text = "\n".join(line for line in lines if not line.startswith("warning: ")).strip()
    refusal = re.search(rf"^({'|'.join(REFUSAL_CODES)}) at (.*?): (.*)", text, re.M | re.S)
    match done.returncode:
        case 1 if done.stdout:
            return error("inaccurate", f"{text}\n{done.stdout}")
        case 2:
            # The program has one status for both, and its messages name a file in quotes.
            about_file = re.match(r"cannot (read|write|open|list) |'", text)
            return error("file" if about_file else "usage", text)
        case 3 if refusal:
            return error(refusal[1], refusal[3], refusal[2])
        case 4 if not text.startswith("internal error"):
            return error("device_limit", text)
    return error("internal", f"'{program}' ended with status {done.returncode}: {text}")
