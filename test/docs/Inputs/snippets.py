"""Runs a Markdown page's fenced blocks in order, in a scratch copy of the checkout.

docs/testing.md says how a block is marked.
"""

import ast
import json
import os
import re
import shutil
import subprocess
import tempfile
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LANGUAGES = "sh", "python", "c", "json", "mlir", "text"
OPTIONS = "file", "needs", "quote", "status"
FENCE = re.compile(r"^([ >]*)(```+|~~~+)([^`\n]*)\n(.*?)^\1\2 *$", re.M | re.S)
FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
# A line that could be typed as it stands: it starts as a command does, and has no PLACEHOLDER.
COMMAND = re.compile(
    r"^(\$ )?(waiops(-\w+)?|python3?|pip|cmake|ninja|(\.|build|bench)/\S+) (?!.*\b[A-Z]+\b).*", re.M
)

# Reads [line, code] from a pipe and answers each, so that shell blocks can run in between.
PYTHON_SERVER = """
import json, os, sys, traceback, warnings
warnings.filterwarnings("error", module="__main__")
page, requests, answers = sys.argv[1], os.fdopen(int(sys.argv[2])), int(sys.argv[3])
names = {"__name__": "__main__"}
for line, code in map(json.loads, requests):
    try:
        exec(compile("\\n" * line + code, page, "exec"), names)
        status = b"0"
    except Exception:
        traceback.print_exc()
        status = b"1"
    os.write(answers, status)
"""


class Fault(Exception):
    pass


@dataclass
class Block:
    line: int
    language: str
    options: dict
    code: str


def pages(root):
    return sorted([*root.glob("*.md"), *root.glob("docs/**/*.md"), *root.glob("examples/**/*.md")])


def parse(page):
    text = page.read_text()
    blocks = []
    for fence in FENCE.finditer(text):
        language, *words = fence[3].split() or [""]
        options = dict(word.partition("=")[::2] for word in words)
        code = re.sub(rf"^{fence[1]}", "", fence[4], flags=re.M)
        blocks.append(Block(text.count("\n", 0, fence.start()) + 1, language, options, code))
    return blocks


@cache
def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@cache
def has_gpu(waiops):
    listed = subprocess.run([waiops, "devices", "--json"], capture_output=True, text=True).stdout
    return any(f'"{kind}"' in listed for kind in ("discrete", "integrated"))


@dataclass
class Machine:
    root: Path
    build: Path
    python: str
    features: frozenset
    environment: dict

    def search_path(self):
        return os.pathsep.join([str(Path(self.python).parent), self.environment["PATH"]])

    def has(self, need):
        if need in ("full", "shared", "python", "lavapipe", "matrix", "native", "validation"):
            return need in self.features
        if need == "gpu":
            return has_gpu(self.build / "bin" / "waiops")
        finds = f"import importlib.util as u; assert u.find_spec({need!r})"
        found = shutil.which(need, path=self.search_path())
        return need in self.features or bool(found) or succeeds(self.python, "-c", finds)

    def lacks(self, block):
        needs = block.options.get("needs", "").split(",") + ["python"] * (
            block.language == "python"
        )
        return [need for need in needs if need and not self.has(need)]


class Session:
    """One reader's way through a page: files, exported variables and Python's names persist."""

    def __init__(self, page, machine, scratch, log):
        self.page, self.machine, self.scratch, self.log = page, machine, scratch, log
        self.folder = scratch / "waiops"
        self.server = None
        self.environment = machine.environment | {"PATH": machine.search_path()}
        self.environment["TMPDIR"] = str(scratch)
        self.copy_checkout()

    def copy_checkout(self):
        def generated(folder, names):
            top = Path(folder) == self.machine.root
            return [n for n in names if n == "__pycache__" or top and n.startswith((".", "build"))]

        shutil.copytree(self.machine.root, self.folder, ignore=generated)
        (self.folder / "build").symlink_to(self.machine.build)
        (self.folder / ".deps").symlink_to(self.machine.root / ".deps")
        # The first has made the build under test, and the second is running this.
        for script in "setup.sh", "test.sh":
            (self.folder / script).write_text("#!/bin/sh\n")

    def call(self, *command, environment=None):
        return subprocess.run(
            command,
            cwd=self.folder,
            env=environment or self.environment,
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=self.log,
        ).returncode

    def shell(self, code, real_drivers=False):
        record = self.scratch / "environment"
        script = f"trap 'env -0 > {record}' EXIT\n{code}"
        environment = dict(self.environment)
        if real_drivers:
            environment.pop("VK_DRIVER_FILES", None)
        status = self.call("bash", "-e", "-o", "pipefail", "-c", script, environment=environment)
        if record.exists():  # Not if the block set a trap of its own.
            exported = dict(item.split("=", 1) for item in record.read_text().split("\0")[:-1])
            self.environment |= exported
        return status

    def python(self, block):
        if not self.server:
            requests, self.requests = os.pipe()
            self.answers, answers = os.pipe()
            arguments = str(self.page), str(requests), str(answers)
            self.server = subprocess.Popen(
                [self.machine.python, "-u", "-c", PYTHON_SERVER, *arguments],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=self.log,
                stderr=self.log,
                pass_fds=(requests, answers),
            )
            os.close(requests)
            os.close(answers)
        os.write(self.requests, json.dumps([block.line, block.code]).encode() + b"\n")
        return int(os.read(self.answers, 1) or -1)

    def finish(self):
        if not self.server:
            return 0
        os.close(self.requests)
        os.close(self.answers)
        return self.server.wait()

    def saved(self, block):
        path = self.scratch / f"snippet.{block.language}"
        path.write_text(block.code)
        return path

    def c(self, block):
        program, libraries = self.scratch / "snippet", self.machine.build / "lib"
        flags = "-std=c99 -Wall -Wextra -Werror -Iruntime/include -Iconformance/verify".split()
        flags += ["-Wl,--as-needed", f"-Wl,-rpath,{libraries}", *libraries.glob("libwaiops*.so")]
        if self.call("clang-22", self.saved(block), "-o", program, *flags, "-lm"):
            raise Fault("it does not compile")
        return self.call(program)

    def synopsis(self, block):
        for line in re.finditer(r"^(waiops-translate|waiops(?:-run)? \w+) .*", block.code, re.M):
            command = [*line[1].split(), "--help"]
            text = subprocess.run(command, env=self.environment, capture_output=True, text=True)
            if absent := set(FLAG.findall(line[0])) - set(FLAG.findall(text.stdout)):
                raise Fault(f"`{line[1]}` has no flag {', '.join(sorted(absent))}")

    def run(self, block):
        """Gives the exit status."""
        match block.language:
            case "sh":
                return self.shell(block.code, "gpu" in block.options.get("needs", "").split(","))
            case "python":
                return self.python(block)
            case "c":
                return self.c(block)
            case "text":
                self.synopsis(block)
            case "mlir":
                return self.call("waiops-opt", self.saved(block), "-o", os.devnull)
            case "json" if '"waiops/1"' in block.code:
                return self.call("waiops", "check", self.saved(block))
        return 0


def check_form(block, others, root):
    """What can be known of a block without running it."""
    if unknown := block.options.keys() - OPTIONS:
        raise Fault(f"its fence has {sorted(unknown)}; the options are {OPTIONS}")
    if "quote" in block.options:
        lines = block.code.splitlines()
        source = (root / block.options["quote"]).read_text().splitlines()
        windows = ("\n".join(source[at : at + len(lines)]) for at in range(len(source)))
        if textwrap.dedent("\n".join(lines)) not in map(textwrap.dedent, windows):
            raise Fault(f"it is not a part of {block.options['quote']}")
        return
    if "file" in block.options:
        name = Path(block.options["file"]).name.replace("CMakeLists.txt", "cmake")
        if not any(name in other.code for other in others if other.language != "text"):
            raise Fault(f"no other block uses {block.options['file']}")
    elif block.language not in LANGUAGES:
        raise Fault(f"its fence must name one of {LANGUAGES}")
    elif block.language == "text" and (command := COMMAND.search(block.code)):
        raise Fault(f"this is a command, so it belongs in an sh block: {command[0]}")
    if block.language == "python":
        ast.parse(block.code)
    elif block.language == "json":
        json.loads(block.code)
    elif block.language == "sh":
        parsed = subprocess.run(["bash", "-n"], input=block.code, capture_output=True, text=True)
        if parsed.returncode:
            raise Fault(parsed.stderr)


def play(session, block):
    if "file" in block.options:
        path = session.folder / block.options["file"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block.code)
    elif "quote" not in block.options:
        status, wanted = session.run(block), int(block.options.get("status", 0))
        if status != wanted:
            raise Fault(f"its status is {status}, and not {wanted}")


def run_page(page, machine):
    """Gives whether the page passed, and all that was printed."""
    blocks = parse(page)
    name = page.parent.name if page.name == "README.md" and page.parent != machine.root else None
    prelude = Path(__file__).with_name(f"{name or page.stem}.sh")
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/log", "ab+", 0) as log:
        session, place, fault = Session(page, machine, Path(scratch), log), prelude, None
        try:
            if prelude.exists() and session.shell(prelude.read_text()):
                raise Fault("it failed")
            for block in blocks:
                place = f"{page}:{block.line}"
                log.write(f"--- {place}\n".encode())
                check_form(block, [other for other in blocks if other is not block], machine.root)
                if not machine.lacks(block):
                    play(session, block)
        except (Fault, OSError, SyntaxError, ValueError) as cause:
            fault = f"{place}: error: {cause}"
        if (status := session.finish()) and not fault:
            fault = f"{page}: error: Python ended with status {status}"
        log.seek(0)
        return fault is None, log.read().decode(errors="replace") + (fault or "")
