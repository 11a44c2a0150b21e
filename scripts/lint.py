#!/usr/bin/env python3
"""Runs clang-format and clang-tidy on C and C++, ruff on Python, and mypy on Python outside test/.

clang-tidy needs a finished build. It skips a file that has passed before with the same contents,
headers, flags and settings; that record is in ~/.cache/waiops-lint.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PYTHON_TOOLS = ROOT / ".deps" / "python" / "bin"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "waiops-lint"


def run(*command: str | Path) -> bool:
    """Prints the command's output only if it fails."""
    try:
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        print(f"lint: {command[0]} is missing; run ./setup.sh")
        return False
    if result.returncode:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if listed.returncode == 0:
        return [ROOT / name for name in listed.stdout.split("\0") if (ROOT / name).is_file()]
    # A source archive has no git to say what is generated.
    folders = [path for path in ROOT.iterdir() if not path.name.startswith((".", "build"))]
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


@cache
def direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s*["<]([^">]+)', file.read_text(), re.MULTILINE)
    folders = file.parent, ROOT, BUILD, ROOT / "runtime" / "include"
    return [(f / name).resolve() for name in names for f in folders if (f / name).is_file()]


def with_includes(source: Path) -> list[Path]:
    """The source and every header of the project that it reads, generated ones too."""
    found = [source]
    for file in found:
        found += [header for header in direct_includes(file) if header not in found]
    return found


def tidy_source(source: Path, command: str, version: str) -> bool:
    parts = [version, command.replace(str(ROOT), "")]
    settings = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
    parts += [file.read_text() for file in settings + with_includes(source) if file.exists()]
    record = PASSED / hashlib.sha256(json.dumps(parts).encode()).hexdigest()
    if not record.exists():
        if not run("clang-tidy-22", "--quiet", "-p", BUILD, source):
            return False
        record.touch()
    return True


def tidy(files: list[Path], jobs: int) -> bool:
    database = BUILD / "compile_commands.json"
    if not database.exists():
        print("lint: there is no build; run ./setup.sh")
        return False
    commands = {Path(e["file"]).resolve(): e["command"] for e in json.loads(database.read_text())}
    sources = [file for file in files if file in commands]
    # A header is checked as part of a source that includes it.
    covered = {file for source in sources for file in with_includes(source)}
    for header in (file for file in files if file.suffix == ".h"):
        users = (s for s in commands if s.is_file() and header in with_includes(s))
        if header not in covered and (user := next(users, None)):
            sources.append(user)
            covered.update(with_includes(user))

    version = subprocess.check_output(["clang-tidy-22", "--version"], text=True).splitlines()[0]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(lambda s: tidy_source(s, commands[s], version), sources)))


def write_junit(path: Path, results: dict[str, bool], name: str = "lint") -> None:
    suite = ElementTree.Element("testsuite", name=name)
    for tool, passed in results.items():
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=tool)
        if not passed:
            ElementTree.SubElement(case, "failure")
    ElementTree.ElementTree(suite).write(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders; all by default")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write a JUnit report")
    arguments = parser.parse_args()
    wanted = [path.resolve() for path in arguments.paths] or [ROOT]
    if absent := [path for path in wanted if not path.exists()]:
        parser.error(f"{absent[0]} does not exist")
    files = [file for file in project_files() if any(map(file.is_relative_to, wanted))]

    results = {}
    if cpp := [file for file in files if file.suffix in (".c", ".cpp", ".h")]:
        results["clang-format"] = run("clang-format-22", "--dry-run", "--Werror", *cpp)
        results["clang-tidy"] = tidy(cpp, arguments.jobs)
    if python := [file for file in files if file.suffix in (".py", ".pyi")]:
        results["ruff"] = run(PYTHON_TOOLS / "ruff", "check", *python)
    if typed := [file for file in python if not file.is_relative_to(ROOT / "test")]:
        results["mypy"] = run(PYTHON_TOOLS / "mypy", *typed)

    for tool, passed in results.items():
        print(f"lint: {tool} {'passed' if passed else 'FAILED'}")
    if arguments.junit:
        write_junit(arguments.junit, results)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
